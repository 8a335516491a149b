#include "shard/damage.h"

#include <algorithm>

#include "base/log.h"
#include "replication/placement_rules.h"

namespace warren::shard {
namespace {

std::string describe_loss(storage::Damage damage, std::string_view noun) {
  const std::string counted =
      fmt::format("{} {}{}", damage.lost_count, noun, damage.lost_count == 1 ? "" : "s");
  if (!damage.may_lack_more) return "has lost " + counted;
  if (damage.lost_count > 0) return fmt::format("has lost {}, and may have lost more", counted);
  return fmt::format("may have lost an unknown number of {}s", noun);
}

std::string_view describe_outlook(const controller::Placement& placement, NodeId self) {
  const bool is_alone = std::all_of(placement.in_sync.begin(), placement.in_sync.end(),
                                    [self](controller::Replica one) { return one.node == self; });
  return is_alone ? "There is no other in-sync copy, so it goes on with the rest"
                  : "It will be repaired from a replica";
}

}  // namespace

void report_damage(LogId log, storage::Damage damage, const definitions::Catalog& catalog,
                   const replication::ClusterView& view, NodeId self) {
  if (log == definitions_log) {
    log::error("disk damage: this node's copy of the definitions {}. {}",
               describe_loss(damage, "record"), describe_outlook(view.placement(log, {}), self));
  } else if (const definitions::Queue* queue = catalog.queue(log)) {
    const definitions::QueueRecord& record = queue->record;
    log::error("disk damage: this node's copy of queue '{}' in vhost '{}' {}. {}", record.name,
               record.vhost, describe_loss(damage, "message"),
               describe_outlook(view.placement(log, record.first_placement), self));
  }
}

bool predates_boot(const definitions::QueueRecord& queue, const replication::ClusterView& view,
                   controller::Replica self) {
  return definitions::is_durable(queue) && !replication::is_in_sync(queue.first_placement, self) &&
         replication::is_in_sync(view.placement(queue.id, queue.first_placement), self.node);
}

}  // namespace warren::shard
