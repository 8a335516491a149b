#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "definitions/catalog.h"
#include "replication/cluster_view.h"

namespace warren::oversight {

// Why a queue got a new primary.
enum class Cause : std::uint8_t {
  node_down,
  restarted,
  clean_stop,
  node_removed,
  disk_stalled,
  disk_damaged,
  drain,
  policy,
  rebalance,
  end,
};
std::string_view name_of(Cause cause);

// Queues that left one node for one reason, at about the same time.
struct Failover {
  WallMillis began_at = 0;  // When the node was marked down, or else when the first queue moved.
  WallMillis ended_at = 0;  // When the last had its new primary.
  std::string from_node;
  std::set<std::string> to_nodes;
  Cause cause{};
  std::uint64_t queues = 0;
};

struct FailoverReport {
  std::deque<Failover> recent;                // Of the whole cluster, the newest first.
  std::map<Cause, std::uint64_t> taken_over;  // The queues that came to this node.
};

// Watches the cluster view for new primaries. Every node sees them all for as long as it is up.
class Failovers {
 public:
  static constexpr std::size_t recent_max = 100;

  Failovers(controller::Replica self, const replication::ClusterView& view)
      : self_(self), view_(view) {}

  // Call it before the view applies the update.
  void on_view(const controller::ViewUpdate& update, const definitions::Catalog& catalog,
               WallMillis now);
  void on_disk_stalled(NodeId node, WallMillis now) { stalled_at_[node] = now; }
  const FailoverReport& report() const { return report_; }

 private:
  struct Loss {
    Incarnation incarnation{};
    WallMillis at = 0;
    bool disk_had_stalled = false;
  };

  void note_losses(const controller::ViewUpdate& update, WallMillis now);
  const Loss* loss_of(controller::Replica replica) const;
  Cause cause_of(const definitions::Queue& queue, const controller::Placement& before,
                 const controller::Placement& after, const controller::Member* left) const;
  Failover& event_for(const std::string& from_node, Cause cause, const Loss* loss, WallMillis now);

  const controller::Replica self_;
  const replication::ClusterView& view_;
  std::map<NodeId, WallMillis> stalled_at_;
  std::map<NodeId, Loss> losses_;        // Each node's last.
  std::map<NodeId, std::string> names_;  // With those of nodes that are no longer members.
  FailoverReport report_;
};

}  // namespace warren::oversight
