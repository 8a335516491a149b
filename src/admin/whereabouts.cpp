#include "admin/whereabouts.h"

#include <algorithm>

#include "base/contains.h"
#include "replication/placement_rules.h"

namespace warren::admin {

std::string_view state_of(const definitions::Queue& queue, const replication::ClusterView& view) {
  const definitions::QueueRecord& record = queue.record;
  const controller::Placement& placement = view.placement(record.id, record.first_placement);
  if (!replication::is_led(placement, view)) {
    return replication::is_down(is_durable(record), placement, view) ? "down" : "failing_over";
  }
  if (record.type != definitions::QueueType::quorum) return "running";
  const std::size_t needed =
      replication::least_in_sync(replication::terms_of(record, queue.settings), view);
  return replication::running_copies(placement, view) < needed ? "minority" : "running";
}

Whereabouts whereabouts_of(const definitions::Queue& queue, const replication::ClusterView& view) {
  const QueueId id = queue.record.id;
  const replication::LogTerms terms = replication::terms_of(queue.record, queue.settings);
  const replication::Placement& placement = view.placement(id, queue.record.first_placement);
  const bool led = replication::is_led(placement, view);

  std::vector<NodeId> holders{placement.primary.node};
  std::vector<NodeId> running;
  for (const replication::Replica& replica : placement.in_sync) {
    if (replica.node != placement.primary.node) holders.push_back(replica.node);
    if (view.is_running(replica)) running.push_back(replica.node);
  }
  const auto wanted = replication::wanted_nodes(id, terms.mirroring, holders, view);

  Whereabouts where{.state = state_of(queue, view),
                    .wanted_copies = replication::wanted_copies(terms.mirroring, view),
                    .copies_needed = replication::least_in_sync(terms, view),
                    .epoch = placement.epoch};
  for (const replication::Member& member : view.members()) {
    if (!contains(holders, member.id) && !contains(wanted, member.id)) continue;
    where.members.push_back(member.name);
    if (!view.is_up(member.id)) continue;
    where.online.push_back(member.name);
    if (led && member.id == placement.primary.node) {
      where.primary.push_back(member.name);
      continue;
    }
    where.mirrors.push_back(member.name);
    if (!contains(running, member.id)) continue;
    where.mirrors_in_sync.push_back(member.name);
    if (contains(wanted, member.id) && !member.is_drained) where.heirs.push_back(member.id);
  }
  return where;
}

}  // namespace warren::admin
