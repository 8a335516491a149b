#include "metering/meters.h"

namespace warren::metering {

const std::shared_ptr<VhostMeters>& Meters::vhost(const std::string& name) {
  std::shared_ptr<VhostMeters>& meters = vhosts_[name];
  if (!meters) meters = std::make_shared<VhostMeters>();
  return meters;
}

QueueMeters& Meters::queue(QueueId id, const std::string& vhost_name) {
  QueueMeters& meters = queues_[id];
  meters.vhost = vhost(vhost_name);
  return meters;
}

void Meters::set_length(QueueMeters& queue, Length length, std::uint64_t count, WallMillis now) {
  const std::uint64_t change = count - queue.lengths[length];
  if (change == 0) return;
  queue.lengths.add(length, change, now);
  queue.vhost->lengths.add(length, change, now);
  node.lengths.add(length, change, now);
}

void Meters::on_lead_ended(QueueId id, WallMillis now) {
  const auto found = queues_.find(id);
  if (found == queues_.end()) return;
  set_length(found->second, Length::ready, 0, now);
  set_length(found->second, Length::unacked, 0, now);
}

void Meters::forget_queue(QueueId id, WallMillis now) {
  on_lead_ended(id, now);
  queues_.erase(id);
}

void Meters::forget_exchange(const std::string& vhost_name, const std::string& name) {
  const auto found = vhosts_.find(vhost_name);
  if (found != vhosts_.end()) found->second->exchanges.erase(name);
}

void Meters::thin(WallMillis now) {
  for (auto& [id, meters] : queues_) {
    meters.traffic.thin(now);
    meters.lengths.thin(now);
  }
  for (const auto& [vhost_name, meters] : vhosts_) {
    for (auto& [name, exchange] : meters->exchanges) exchange.thin(now);
  }
}

}  // namespace warren::metering
