#include "simulator/observer.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/log.h"
#include "replication/placement_rules.h"

namespace warren::sim {

void Observer::on_view(const replication::ClusterView& view) {
  if (view.index() <= newest_.index()) return expect_agreement(view);
  newest_ = view;
  for (auto& [queue, watched] : watched_) follow(queue, watched);
  review_risks();
}

void Observer::expect_agreement(const replication::ClusterView& view) const {
  if (view.index() != newest_.index() || view.generation() != newest_.generation()) return;
  // Not the queues' placements: shards drop those of deleted queues at different times.
  EXPECT_TRUE(view.members() == newest_.members() &&
              view.placements().at(definitions_log) == placement(definitions_log))
      << "two views of one index differ";
}

void Observer::follow(QueueId queue, Watched& watched) {
  const controller::Placement& was = watched.placement;
  const controller::Placement now = newest_.placement(queue, was);
  // The controller forgets a deleted queue, so a late request can start its versions over.
  watched.is_forgotten |=
      was.version > 0 && (now.version < was.version || !newest_.placements().contains(queue));
  if (now.version == was.version || watched.is_forgotten) return;
  log::debug("queue {:016x}: version {}, epoch {}, primary {:016x}, {} in sync", raw(queue),
             now.version, raw(now.epoch), raw(now.primary.node), now.in_sync.size());
  EXPECT_TRUE(now.epoch > was.epoch || (now.epoch == was.epoch && now.primary == was.primary))
      << "a queue has had two primaries in one epoch";
  const bool is_warm = now.version == was.version + 1 && replication::is_in_sync(was, now.primary);
  if (now.epoch != was.epoch && !is_warm) ++watched.cold_starts;
  watched.placement = now;
}

void Observer::watch(const definitions::QueueRecord& record) {
  if (watched_.contains(record.id)) return;
  Watched& watched = watched_[record.id] = {record.first_placement};
  review_risks();
  follow(record.id, watched);
  review_risks();
}

void Observer::on_spoiled(NodeId node) {
  spoiled_.insert(node);
  review_risks();
}

void Observer::review_risks() {
  if (spoiled_.empty()) return;
  for (const auto& [queue, watched] : watched_) {
    const auto& copies = watched.placement.in_sync;
    // An operator's choice of a stale copy is listed without an incarnation.
    if (std::all_of(copies.begin(), copies.end(), [this](controller::Replica one) {
          return is_spoiled(one.node) || one.incarnation == Incarnation{};
        })) {
      at_risk_.insert(queue);
    }
  }
  const std::vector<NodeId>& holders = newest_.definition_holders();
  if (std::all_of(holders.begin(), holders.end(), [this](NodeId one) { return is_spoiled(one); }))
    at_risk_.insert(definitions_log);
}

const controller::Placement& Observer::placement(QueueId queue) const {
  return queue == definitions_log ? newest_.placements().at(queue) : watched_.at(queue).placement;
}

}  // namespace warren::sim
