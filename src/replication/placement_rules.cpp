#include "replication/placement_rules.h"

#include <algorithm>
#include <tuple>

#include "base/contains.h"
#include "base/random.h"

namespace warren::replication {
namespace {

using definitions::Mirroring;
using definitions::MirrorMode;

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
    if (contains(mirroring.nodes, member.name)) {
      named.push_back(member.id);
    }
  }
  return mirroring.mode == MirrorMode::nodes ? named : all;
}

// With none of its nodes in the cluster, a policy allows any.
std::vector<NodeId> allowed_nodes(const Mirroring& mirroring, const ClusterView& view) {
  std::vector<NodeId> nodes = eligible_nodes(mirroring, view);
  return nodes.empty() ? eligible_nodes({}, view) : nodes;
}

template <class Rank>
std::optional<NodeId> best_of(const std::vector<NodeId>& nodes, Rank rank) {
  const auto best = std::min_element(nodes.begin(), nodes.end(),
                                     [&](NodeId a, NodeId b) { return rank(a) < rank(b); });
  return best == nodes.end() ? std::nullopt : std::optional(*best);
}

// Those that hold everything committed, and have lost no transient message if any such may return.
std::vector<NodeId> electable_nodes(LogId log, const LogTerms& terms, const Placement& placement,
                                    const ClusterView& view) {
  std::vector<NodeId> running;
  std::vector<NodeId> intact;
  bool all_ended = true;
  for (const Replica& one : placement.in_sync) {
    if (view.is_running(one)) running.push_back(one.node);
    intact.push_back(one.node);
    all_ended = all_ended && view.has_ended(one);
  }
  if (!all_ended || !terms.durable) return running;
  // A RAM node that has restarted has no definitions at all.
  if (log == definitions_log) intact = view.definition_holders();
  std::erase_if(intact, [&](NodeId node) { return !view.is_up(node); });
  return intact;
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
  return std::any_of(placement.in_sync.begin(), placement.in_sync.end(),
                     [node](Replica one) { return one.node == node; });
}

bool is_in_sync(const Placement& placement, Replica replica) {
  return contains(placement.in_sync, replica);
}

std::size_t running_copies(const Placement& placement, const ClusterView& view) {
  return std::count_if(placement.in_sync.begin(), placement.in_sync.end(),
                       [&view](Replica one) { return view.is_running(one); });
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

bool is_abandoned(const Placement& placement, const ClusterView& view) {
  return std::none_of(placement.in_sync.begin(), placement.in_sync.end(),
                      [&](Replica one) { return view.member(one.node) != nullptr; });
}

bool may_promote_stale(const LogTerms& terms, const Placement& placement, const ClusterView& view) {
  if (terms.mirroring.mode == MirrorMode::none || !is_down(terms.durable, placement, view))
    return false;
  return std::all_of(placement.in_sync.begin(), placement.in_sync.end(), [&](Replica one) {
    const Member* member = view.member(one.node);
    if (member == nullptr) return true;
    return member->stopped_cleanly ? terms.mirroring.promote_on_shutdown
                                   : terms.mirroring.promote_on_failure;
  });
}

Epoch epoch_after(Epoch epoch, const ClusterView& view) {
  return Epoch{std::uint64_t{view.generation()} << 32 |
               (static_cast<std::uint32_t>(raw(epoch)) + 1)};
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
  std::vector<NodeId> nodes = allowed_nodes(mirroring, view);
  const auto rank = [&](NodeId node) {
    const auto favour = std::find(favoured.begin(), favoured.end(), node) - favoured.begin();
    return std::tuple(favour, !view.is_up(node), affinity(log, node));
  };
  std::sort(nodes.begin(), nodes.end(), [&](NodeId a, NodeId b) { return rank(a) < rank(b); });
  nodes.resize(std::min(nodes.size(), wanted_copies(mirroring, view)));
  return nodes;
}

Placement first_placement(LogId log, const LogTerms& terms, const std::vector<NodeId>& favoured,
                          const ClusterView& view) {
  std::vector<NodeId> wanted = wanted_nodes(log, terms.mirroring, favoured, view);
  const auto is_up = [&](NodeId node) { return view.is_up(node); };
  if (std::none_of(wanted.begin(), wanted.end(), is_up))
    wanted = wanted_nodes(log, {}, favoured, view);
  std::stable_partition(wanted.begin(), wanted.end(), is_up);

  // An empty log is in sync everywhere, even on a node that is down.
  Placement placement{.epoch = epoch_after({}, view)};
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
  if (may_promote_stale(terms, placement, view)) {
    std::vector<NodeId> mirrors = allowed_nodes(terms.mirroring, view);
    std::erase_if(mirrors, [&](NodeId node) { return !view.is_up(node); });
    const auto& stale = placement.stale;
    return best_of(mirrors, [&](NodeId node) {
      return std::pair(std::find(stale.begin(), stale.end(), node), affinity(log, node));
    });
  }
  return best_of(electable_nodes(log, terms, placement, view), [&](NodeId node) {
    const bool is_unfit = log == definitions_log ? !view.is_disc(node) : view.is_drained(node);
    return std::tuple(is_unfit, node != placement.primary.node, affinity(log, node));
  });
}

Placement takeover(LogId log, const LogTerms& terms, const Placement& placement, Replica self,
                   const ClusterView& view) {
  const bool restarted = !is_in_sync(placement, self);
  const std::vector<NodeId> peers = electable_nodes(log, terms, placement, view);
  Placement next{placement.version + 1, epoch_after(placement.epoch, view), self, {self}};
  for (const Replica& one : placement.in_sync) {
    if (one.node == self.node) continue;
    if (view.is_running(one) || must_stay(log, one, view)) {
      next.in_sync.push_back(one);
    } else if (restarted && contains(peers, one.node)) {
      // It has lost no more than the new primary has.
      next.in_sync.push_back({one.node, view.member(one.node)->incarnation});
    }
  }
  complete(next, placement, is_abandoned(placement, view) ? 1 : least_in_sync(terms, view));
  return next;
}

void prefer_another(Placement& next, LogId log, const Placement& current, const ClusterView& view) {
  if (is_in_sync(current, next.primary)) return;
  const auto other = std::find_if(next.in_sync.begin(), next.in_sync.end(), [&](Replica one) {
    const auto& holders = view.definition_holders();
    return one != next.primary && view.is_running(one) &&
           (log != definitions_log || contains(holders, one.node));
  });
  if (other != next.in_sync.end()) next.primary = *other;
}

bool must_stay(LogId log, Replica member, const ClusterView& view) {
  // A node that may be serving clients must not miss a change to the definitions.
  return log == definitions_log && !view.has_ended(member);
}

void complete(Placement& next, const Placement& current, std::size_t least) {
  for (const Replica& one : current.in_sync) {
    if (is_in_sync(next, one.node)) continue;
    if (next.in_sync.size() < least) {
      next.in_sync.push_back(one);
    } else {
      next.stale.push_back(one.node);
    }
  }
  for (const NodeId node : current.stale) {
    if (!is_in_sync(next, node)) next.stale.push_back(node);
  }
  std::sort(next.in_sync.begin(), next.in_sync.end());
}

}  // namespace warren::replication
