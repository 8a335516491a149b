#include "admin/whereabouts.h"

#include <algorithm>

#include "replication/placement_rules.h"

namespace warren::admin {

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
  const auto has = [](const std::vector<NodeId>& nodes, NodeId node) {
    return std::find(nodes.begin(), nodes.end(), node) != nodes.end();
  };

  Whereabouts where{.state = led ? "running" : "failing_over",
                    .wanted_copies = replication::wanted_copies(terms.mirroring, view),
                    .copies_needed = replication::least_in_sync(terms, view),
                    .epoch = placement.epoch};
  if (!led && replication::is_down(terms.durable, placement, view)) where.state = "down";
  for (const replication::Member& member : view.members()) {
    if (!has(holders, member.id) && !has(wanted, member.id)) continue;
    where.members.push_back(member.name);
    if (!view.is_up(member.id)) continue;
    where.online.push_back(member.name);
    if (led && member.id == placement.primary.node) {
      where.primary.push_back(member.name);
      continue;
    }
    where.mirrors.push_back(member.name);
    if (!has(running, member.id)) continue;
    where.mirrors_in_sync.push_back(member.name);
    if (has(wanted, member.id) && !member.is_drained) where.heirs.push_back(member.id);
  }
  return where;
}

}  // namespace warren::admin
