#pragma once

#include <optional>
#include <vector>

#include "definitions/queue_settings.h"
#include "replication/cluster_view.h"

// Who should hold a log and who may lead it. Every replica applies these rules to its own view; the
// controller's compare-and-swap settles any disagreement.
namespace warren::replication {

struct LogTerms {
  bool durable = false;
  bool needs_majority = false;  // The in-sync set never shrinks below most of the wanted copies.
  definitions::Mirroring mirroring;
  Placement first;
};

LogTerms terms_of(const definitions::QueueRecord& queue,
                  const definitions::QueueSettings& settings);

bool is_in_sync(const Placement& placement, NodeId node);
// In that very boot, so it has its transient messages too.
bool is_in_sync(const Placement& placement, Replica replica);
// How many of its in-sync copies are running.
std::size_t running_copies(const Placement& placement, const ClusterView& view);
// Its primary is running and still in the in-sync set.
bool is_led(const Placement& placement, const ClusterView& view);
// Nothing that may lead it is running, or merely suspected.
bool is_down(bool durable, const Placement& placement, const ClusterView& view);

// Every in-sync copy was on a node that has been forgotten.
bool is_abandoned(const Placement& placement, const ClusterView& view);
// It is down, and the operator allows a replica that is not in sync to take over: by a policy, or
// by having forgotten the nodes that were.
bool may_promote_stale(const LogTerms& terms, const Placement& placement, const ClusterView& view);
// A log is empty when its first epoch begins.
constexpr bool is_first_epoch(Epoch epoch) {
  return static_cast<std::uint32_t>(raw(epoch)) == 1;
}
Epoch epoch_after(Epoch epoch, const ClusterView& view);

// How many copies the policy asks of this cluster, the primary's included.
std::size_t wanted_copies(const definitions::Mirroring& mirroring, const ClusterView& view);
std::size_t least_in_sync(const LogTerms& terms, const ClusterView& view);
// `favoured` nodes come first where there is a choice, in that order.
std::vector<NodeId> wanted_nodes(LogId log, const definitions::Mirroring& mirroring,
                                 const std::vector<NodeId>& favoured, const ClusterView& view);

// The primary is the first of `favoured` that the policy allows and that can take it.
Placement first_placement(LogId log, const LogTerms& terms, const std::vector<NodeId>& favoured,
                          const ClusterView& view);
// The replica that should take over a log that is not led, if there is one yet.
std::optional<NodeId> heir(LogId log, const LogTerms& terms, const Placement& placement,
                           const ClusterView& view);
// The next placement, with `self` as its primary in a new epoch.
Placement takeover(LogId log, const LogTerms& terms, const Placement& placement, Replica self,
                   const ClusterView& view);
// For a takeover by a restarted node that cannot be sure of its last write: makes another running
// member the primary, if there is one.
void prefer_another(Placement& next, LogId log, const Placement& current, const ClusterView& view);
// Whether a member stays in the in-sync set although it is not answering.
bool must_stay(LogId log, Replica member, const ClusterView& view);
// Refills the in-sync set of `next` from `current` until it has `least` members, sorts it, and
// lists as stale those that are left out.
void complete(Placement& next, const Placement& current, std::size_t least);

}  // namespace warren::replication
