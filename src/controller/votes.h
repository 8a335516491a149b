#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "controller/contacts.h"
#include "controller/state.h"
#include "raft/node.h"

namespace warren::controller {

inline constexpr std::size_t voters_max = 5;

// It has no vote, and there is one for it.
inline bool lacks_vote(const raft::Voters& voters, NodeId node) {
  return !voters.contains(node) && voters.nodes.size() < voters_max;
}

// The leader's decisions on who votes: promotions, replacements, and the hand-overs of a clean
// stop. It keeps nothing between turns, so a new leader carries on where the old one stopped.
class Votes {
 public:
  Votes(NodeId self, raft::Node& raft, const State& state, const Contacts& contacts)
      : self_(self), raft_(raft), state_(state), contacts_(contacts) {}

  // Takes at most one step. Returns the leavers that may stop now.
  std::vector<Replica> arrange(Instant now);
  // Whether the command may be proposed. A member loses its vote before it is forgotten, and the
  // request for that is repeated.
  bool clear_way_for(const Command& command, Instant now);

 private:
  const raft::Voters& voters() const { return raft_.log().voters(); }
  bool stays(NodeId node) const;
  bool anyone_stays() const;
  bool all_leavers_departed() const;
  std::vector<Replica> waiting_leavers() const;
  std::optional<NodeId> fit_learner() const;
  std::optional<NodeId> absent_voter() const;
  std::optional<NodeId> next_to_demote() const;
  std::optional<NodeId> heir() const;

  NodeId self_;
  raft::Node& raft_;
  const State& state_;
  const Contacts& contacts_;
};

}  // namespace warren::controller
