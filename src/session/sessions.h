#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/codec.h"
#include "base/time.h"
#include "controller/view.h"
#include "io/clock.h"
#include "io/postbox.h"
#include "io/stream.h"
#include "metering/meters.h"
#include "queue/gateway.h"
#include "session/headcount.h"
#include "session/options.h"
#include "session/reports.h"

namespace warren::registry {
class Registry;
}

namespace warren::session {

// The rest of the shard. All of it outlives the sessions.
struct Services {
  io::Clock& clock;
  io::Postbox& postbox;
  registry::Registry& registry;
  queue::Gateway& gateway;
  metering::Meters& meters;
};

// What set_cluster_name chose; else what the configuration says; else the node's name.
std::string_view cluster_name(const definitions::Catalog& catalog, const Options& options);

struct Hub;

// One shard's AMQP 0-9-1 connections. Every method belongs to that shard's loop. Callbacks that it
// left with the gateway or the registry may be destroyed after it, but must not run after it.
class Sessions {
 public:
  Sessions(Services services, controller::Replica self, std::uint64_t seed, Options options);
  ~Sessions();

  // The handler must be destroyed before this object.
  std::unique_ptr<io::StreamHandler> accept(io::Stream& stream);

  // Connections handle input only before `until`, which starts in the past. Afterwards they pause,
  // still sending heartbeats and never timing out, until the lease is extended.
  void set_lease(Instant until);
  // Closes every connection with 320, "CONNECTION_FORCED - `reason`".
  void close_all(std::string_view reason);
  // The same for some of the open connections. Returns how many there were.
  std::uint64_t close(const Selection& selection, std::string_view reason);
  std::vector<ConnectionReport> report(const Selection& selection,
                                       const metering::Windows& windows = {}) const;
  ClientCounts count(const Selection& selection) const;
  Headcount& headcount();
  // No connection is left, and all that they published and settled has been committed.
  bool idle() const;

  // Call it after the catalog has changed. Closes connections whose user may no longer open their
  // virtual host, and channels that consume or hold messages from a queue that they may not read.
  void on_definitions_changed(const definitions::Effects& effects);
  // While there is a reason, connections stop at their next publish.
  void set_blocked(std::optional<std::string> reason);
  // Reads one message that another Sessions, or this one, sent with Protocol::reply.
  void on_reply(io::Address from, Decoder& decoder);

  // Call it after the gateway's callbacks, and before the gateway and the postbox send what has
  // gathered. It may be called several times in a turn. Returns when it is next wanted.
  Instant end_turn();

 private:
  std::unique_ptr<Hub> hub_;
};

}  // namespace warren::session
