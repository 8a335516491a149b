#include "session/traffic.h"

#include <utility>

#include "session/connection.h"

namespace warren::session {

using metering::Traffic;

void ChannelTraffic::add(Traffic key, std::uint64_t count) {
  if (count == 0) return;
  if (!own_) own_ = std::make_unique<metering::Meter<Traffic>>();
  Hub& hub = connection_.hub();
  const WallMillis now = hub.clock.wall_millis();
  own_->add(key, count, now);
  connection_.vhost_meters().traffic.add(key, count, now);
  hub.meters.node.traffic.add(key, count, now);
}

void ChannelTraffic::flush() {
  const Run run = std::exchange(run_, {});
  if (run.exchange == nullptr) return;
  add(Traffic::publish, run.published);
  add(Traffic::return_unroutable, run.returned);
  add(Traffic::drop_unroutable, run.dropped);
  Hub& hub = connection_.hub();
  hub.meters.routed += run.routed;
  auto& exchange = connection_.vhost_meters().exchanges[run.exchange->record.name];
  exchange.add(metering::Routing::publish_in, run.published, hub.clock.wall_millis());
  exchange.add(metering::Routing::publish_out, run.routed, hub.clock.wall_millis());
}

void Connection::count_octets(metering::Octets direction, std::uint64_t count) {
  const WallMillis now = hub_.clock.wall_millis();
  octets_.add(direction, count, now);
  hub_.meters.node.octets.add(direction, count, now);
  if (vhost_meters_) vhost_meters_->octets.add(direction, count, now);
}

}  // namespace warren::session
