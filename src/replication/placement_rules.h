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
// Its primary is running and still in the in-sync set.
bool is_led(const Placement& placement, const ClusterView& view);
// Nothing that may lead it is running, or merely suspected.
bool is_down(bool durable, const Placement& placement, const ClusterView& view);

// How many copies the policy asks of this cluster, the primary's included.
std::size_t wanted_copies(const definitions::Mirroring& mirroring, const ClusterView& view);
std::size_t least_in_sync(const LogTerms& terms, const ClusterView& view);
// `favoured` nodes come first where there is a choice, in that order.
std::vector<NodeId> wanted_nodes(LogId log, const definitions::Mirroring& mirroring,
                                 const std::vector<NodeId>& favoured, const ClusterView& view);

Placement first_placement(LogId log, const LogTerms& terms, NodeId declaring,
                          const ClusterView& view);
// The in-sync replica that should take over a log that is not led, if there is one yet.
std::optional<NodeId> heir(LogId log, const LogTerms& terms, const Placement& placement,
                           const ClusterView& view);
// The next placement, with `self` as its primary in a new epoch.
Placement takeover(LogId log, const LogTerms& terms, const Placement& placement, Replica self,
                   const ClusterView& view);
// Whether a member stays in the in-sync set although it is not answering.
bool must_stay(LogId log, Replica member, const ClusterView& view);
// Sorts `next`, after refilling it from `current` if it has fewer than `least` members.
void complete_in_sync(std::vector<Replica>& next, const std::vector<Replica>& current,
                      std::size_t least);

}  // namespace warren::replication
