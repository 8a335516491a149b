#include "replication/placement_rules.h"

#include <algorithm>
#include <tuple>

#include "base/random.h"

namespace warren::replication {
namespace {

using definitions::Mirroring;
using definitions::MirrorMode;

bool lists(const std::vector<Replica>& replicas, NodeId node) {
  return std::any_of(replicas.begin(), replicas.end(),
                     [node](Replica one) { return one.node == node; });
}

// Spreads logs evenly over nodes, in the same way on every node.
std::uint64_t affinity(LogId log, NodeId node) {
  return Random(raw(log) ^ raw(node)).next();
}

std::vector<NodeId> eligible_nodes(const Mirroring& mirroring, const ClusterView& view) {
  std::vector<NodeId> all;
  std::vector<NodeId> named;
  for (const Member& member : view.members()) {
    if (member.type == controller::NodeType::witness) continue;
    all.push_back(member.id);
    if (std::count(mirroring.nodes.begin(), mirroring.nodes.end(), member.name) > 0) {
      named.push_back(member.id);
    }
  }
  return mirroring.mode == MirrorMode::nodes ? named : all;
}

}  // namespace

LogTerms terms_of(const definitions::QueueRecord& queue,
                  const definitions::QueueSettings& settings) {
  return {.durable = definitions::is_durable(queue),
          .needs_majority = queue.type == definitions::QueueType::quorum,
          .mirroring = settings.mirroring,
          .first = queue.first_placement};
}

bool is_in_sync(const Placement& placement, NodeId node) {
  return lists(placement.in_sync, node);
}

bool is_led(const Placement& placement, const ClusterView& view) {
  return view.is_running(placement.primary) && is_in_sync(placement, placement.primary.node);
}

bool is_down(bool durable, const Placement& placement, const ClusterView& view) {
  return std::all_of(placement.in_sync.begin(), placement.in_sync.end(), [&](Replica replica) {
    const Member* member = view.member(replica.node);
    if (durable && member != nullptr) replica.incarnation = member->incarnation;
    return view.has_ended(replica);
  });
}

std::size_t wanted_copies(const Mirroring& mirroring, const ClusterView& view) {
  if (mirroring.mode == MirrorMode::none) return 1;
  std::size_t copies = eligible_nodes(mirroring, view).size();
  if (mirroring.mode == MirrorMode::exactly)
    copies = std::min<std::size_t>(copies, mirroring.count);
  return std::max<std::size_t>(copies, 1);
}

std::size_t least_in_sync(const LogTerms& terms, const ClusterView& view) {
  return terms.needs_majority ? wanted_copies(terms.mirroring, view) / 2 + 1 : 1;
}

std::vector<NodeId> wanted_nodes(LogId log, const Mirroring& mirroring,
                                 const std::vector<NodeId>& favoured, const ClusterView& view) {
  std::vector<NodeId> nodes = eligible_nodes(mirroring, view);
  // With none of its nodes in the cluster, a policy leaves the log where it is.
  if (nodes.empty()) nodes = eligible_nodes({}, view);
  const auto rank = [&](NodeId node) {
    const auto favour = std::find(favoured.begin(), favoured.end(), node) - favoured.begin();
    return std::tuple(favour, !view.is_up(node), affinity(log, node));
  };
  std::sort(nodes.begin(), nodes.end(), [&](NodeId a, NodeId b) { return rank(a) < rank(b); });
  nodes.resize(std::min(nodes.size(), wanted_copies(mirroring, view)));
  return nodes;
}

Placement first_placement(LogId log, const LogTerms& terms, NodeId declaring,
                          const ClusterView& view) {
  std::vector<NodeId> wanted = wanted_nodes(log, terms.mirroring, {declaring}, view);
  const auto is_up = [&](NodeId node) { return view.is_up(node); };
  if (std::none_of(wanted.begin(), wanted.end(), is_up)) {
    wanted = wanted_nodes(log, {}, {declaring}, view);
  }
  std::stable_partition(wanted.begin(), wanted.end(), is_up);

  // An empty log is in sync everywhere, even on a node that is down.
  Placement placement{.epoch = Epoch{1}};
  const std::size_t least = least_in_sync(terms, view);
  for (const NodeId node : wanted) {
    if (!view.is_up(node) && placement.in_sync.size() >= least) break;
    placement.in_sync.push_back({node, view.member(node)->incarnation});
  }
  placement.primary = placement.in_sync.front();
  std::sort(placement.in_sync.begin(), placement.in_sync.end());
  return placement;
}

std::optional<NodeId> heir(LogId log, const LogTerms& terms, const Placement& placement,
                           const ClusterView& view) {
  // A restarted replica has lost its transient messages, so it waits until no other can return.
  const bool all_ended = std::all_of(placement.in_sync.begin(), placement.in_sync.end(),
                                     [&](Replica one) { return view.has_ended(one); });
  const auto rank = [&](NodeId node) {
    return std::pair(node != placement.primary.node, affinity(log, node));
  };
  std::optional<NodeId> best;
  for (const Replica& one : placement.in_sync) {
    const bool electable =
        view.is_running(one) || (all_ended && terms.durable && view.is_up(one.node));
    if (electable && (!best || rank(one.node) < rank(*best))) best = one.node;
  }
  return best;
}

Placement takeover(LogId log, const LogTerms& terms, const Placement& placement, Replica self,
                   const ClusterView& view) {
  const bool restarted = std::count(placement.in_sync.begin(), placement.in_sync.end(), self) == 0;
  Placement next{placement.version + 1, successor(placement.epoch), self, {self}};
  for (const Replica& one : placement.in_sync) {
    if (one.node == self.node) continue;
    if (view.is_running(one) || must_stay(log, one, view)) {
      next.in_sync.push_back(one);
    } else if (restarted && view.is_up(one.node)) {
      // It has lost no more than the new primary has.
      next.in_sync.push_back({one.node, view.member(one.node)->incarnation});
    }
  }
  complete_in_sync(next.in_sync, placement.in_sync, least_in_sync(terms, view));
  return next;
}

bool must_stay(LogId log, Replica member, const ClusterView& view) {
  // A node that may be serving clients must not miss a change to the definitions.
  return log == definitions_log && !view.has_ended(member);
}

void complete_in_sync(std::vector<Replica>& next, const std::vector<Replica>& current,
                      std::size_t least) {
  for (const Replica& one : current) {
    if (next.size() < least && !lists(next, one.node)) next.push_back(one);
  }
  std::sort(next.begin(), next.end());
}

}  // namespace warren::replication
