#include "admin/safety.h"

#include <algorithm>
#include <tuple>

#include "admin/pids.h"
#include "admin/whereabouts.h"
#include "replication/placement_rules.h"

namespace warren::admin {

bool is_last_disc_node(const replication::ClusterView& view, NodeId node) {
  bool others_need_one = false;
  for (const replication::Member& member : view.members()) {
    if (member.id == node || !view.is_up(member.id)) continue;
    if (member.type == controller::NodeType::disc) return false;
    others_need_one = true;
  }
  return others_need_one && view.is_disc(node);
}

StopRisks stop_risks(const definitions::Catalog& catalog, const replication::ClusterView& view,
                     NodeId node) {
  const std::string name = node_name(node, view);
  StopRisks risks{.is_last_disc_node = is_last_disc_node(view, node)};
  for (const QueueId id : catalog.queue_ids()) {
    const definitions::Queue& queue = *catalog.queue(id);
    const definitions::QueueRecord& record = queue.record;
    if (record.owner) continue;
    const Whereabouts where = whereabouts_of(queue, view);
    const QueueAtRisk found{record.vhost, record.name, where.in_sync_copies(), where.wanted_copies};
    if (found.in_sync_copies < found.wanted_copies) risks.short_of_copies.push_back(found);
    if (where.depends_on(name)) risks.would_stop.push_back(found);
  }
  for (auto* list : {&risks.short_of_copies, &risks.would_stop}) {
    std::sort(list->begin(), list->end(), [](const QueueAtRisk& a, const QueueAtRisk& b) {
      return std::tie(a.vhost, a.name) < std::tie(b.vhost, b.name);
    });
  }
  return risks;
}

bool has_abandoned_queue(const definitions::Catalog& catalog,
                         const replication::ClusterView& view) {
  const auto& ids = catalog.queue_ids();
  return std::any_of(ids.begin(), ids.end(), [&](QueueId id) {
    const replication::Placement& first = catalog.queue(id)->record.first_placement;
    return replication::is_abandoned(view.placement(id, first), view);
  });
}

}  // namespace warren::admin
