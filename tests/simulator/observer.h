#pragma once

#include <map>
#include <set>

#include "definitions/records.h"
#include "replication/cluster_view.h"

namespace warren::sim {

// Follows the newest view that any shard has, checks each view against it, and knows which queues
// have met faults that the promises do not cover.
class Observer {
 public:
  // Call it after each turn of a shard.
  void on_view(const replication::ClusterView& view);
  void watch(const definitions::QueueRecord& record);
  // The node's disk has been wiped or damaged.
  void on_spoiled(NodeId node);

  const replication::ClusterView& view() const { return newest_; }
  const controller::Placement& placement(QueueId queue) const;
  // How often it may have lost its transient messages, by passing to a restarted replica.
  std::uint64_t cold_starts(QueueId queue) const { return watched_.at(queue).cold_starts; }
  bool is_spoiled(NodeId node) const { return spoiled_.contains(node); }
  // At some time, every in-sync copy was on a spoiled disk.
  bool was_at_risk(LogId log) const { return at_risk_.contains(log); }

 private:
  struct Watched {
    controller::Placement placement;
    std::uint64_t cold_starts = 0;
    bool is_forgotten = false;
  };

  void expect_agreement(const replication::ClusterView& view) const;
  void follow(QueueId queue, Watched& watched);
  void review_risks();

  replication::ClusterView newest_;
  std::map<QueueId, Watched> watched_;
  std::set<NodeId> spoiled_;
  std::set<LogId> at_risk_;
};

}  // namespace warren::sim
