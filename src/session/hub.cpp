#include "session/hub.h"

#include "publishing/outbox.h"
#include "session/connection.h"

namespace warren::session {

Hub::Hub(Services services, controller::Replica replica, std::uint64_t seed, Options chosen)
    : clock(services.clock),
      registry(services.registry),
      gateway(services.gateway),
      meters(services.meters),
      self(replica),
      options(std::move(chosen)),
      names(options.names_key, seed),
      replies(services.postbox, clock, names),
      firehose(gateway, options.node_name, options.flow_bytes),
      last_connection_id(std::uint64_t{raw(services.postbox.self().shard)} << 48) {}

Hub::~Hub() = default;

std::unique_ptr<publishing::Outbox> Hub::borrow_outbox() {
  if (spare_outboxes.empty()) return std::make_unique<publishing::Outbox>();
  std::unique_ptr<publishing::Outbox> outbox = std::move(spare_outboxes.back());
  spare_outboxes.pop_back();
  return outbox;
}

void Hub::give_back(std::unique_ptr<publishing::Outbox> outbox) {
  constexpr std::size_t spares_max = 32;
  if (spare_outboxes.size() < spares_max) spare_outboxes.push_back(std::move(outbox));
}

}  // namespace warren::session
