#include "controller/votes.h"

#include <algorithm>

namespace warren::controller {

std::vector<Replica> Votes::arrange(Instant now) {
  if (!raft_.can_change_voters() || !contacts_.reaches_majority(voters())) return {};
  if (const auto learner = fit_learner()) {
    if (lacks_vote(voters(), *learner)) {
      raft_.add_voter(*learner, now);
      return {};
    }
    if (const auto absent = absent_voter()) {
      raft_.remove_voter(*absent, now);
      return {};
    }
  }
  if (!all_leavers_departed()) return {};
  if (const auto next_leader = contacts_.is_stopping(self_) ? heir() : std::nullopt) {
    raft_.transfer_to(*next_leader, now);
    return {};
  }
  std::vector<Replica> leavers = waiting_leavers();
  // When all stop together they keep their votes, so that any majority can start again.
  if (leavers.empty() || !anyone_stays()) return leavers;
  if (voters().majority([this](NodeId node) { return stays(node); })) return leavers;
  if (const auto demoted = next_to_demote()) raft_.remove_voter(*demoted, now);
  return {};
}

bool Votes::clear_way_for(const Command& command, Instant now) {
  const auto* change = std::get_if<Change>(&command);
  if (change == nullptr || std::holds_alternative<Retype>(*change)) return true;
  const auto node = subject_of(*change);
  if (!node) return true;
  if (!raft_.can_change_voters() || contacts_.is_reachable(*node)) return false;
  if (!voters().contains(*node)) return true;
  raft_.remove_voter(*node, now);
  return false;
}

bool Votes::stays(NodeId node) const {
  return contacts_.is_reachable(node) && !contacts_.is_stopping(node) &&
         !state_.has_departed(contacts_.running(node));
}

bool Votes::anyone_stays() const {
  return std::any_of(state_.members().begin(), state_.members().end(),
                     [this](const Member& member) { return stays(member.id); });
}

bool Votes::all_leavers_departed() const {
  return std::all_of(state_.members().begin(), state_.members().end(), [this](const Member& one) {
    return !contacts_.is_stopping(one.id) || state_.has_departed(contacts_.running(one.id));
  });
}

std::vector<Replica> Votes::waiting_leavers() const {
  std::vector<Replica> leavers;
  for (const Replica leaver : state_.departed()) {
    if (contacts_.is_reachable(leaver.node) && contacts_.running(leaver.node) == leaver &&
        contacts_.heartbeat_of(leaver.node).condition == Condition::leaving) {
      leavers.push_back(leaver);
    }
  }
  return leavers;
}

// A node counts towards the majority only once it has shown that its disk keeps up.
std::optional<NodeId> Votes::fit_learner() const {
  for (const Member& member : state_.members()) {
    if (!voters().contains(member.id) && member.presence == Presence::up && stays(member.id) &&
        raft_.leading()->durable_on(member.id) >= member.up_since) {
      return member.id;
    }
  }
  return std::nullopt;
}

std::optional<NodeId> Votes::absent_voter() const {
  for (const Member& member : state_.members()) {
    if (voters().contains(member.id) && member.presence == Presence::fenced &&
        !contacts_.is_reachable(member.id)) {
      return member.id;
    }
  }
  return std::nullopt;
}

// The absent first, and then the earliest leavers, which may have been told to stop already.
std::optional<NodeId> Votes::next_to_demote() const {
  for (const NodeId voter : voters().nodes) {
    if (!contacts_.is_reachable(voter)) return voter;
  }
  for (const Replica leaver : state_.departed()) {
    const NodeId node = leaver.node;
    if (node != self_ && voters().contains(node) && !stays(node)) return node;
  }
  return std::nullopt;
}

std::optional<NodeId> Votes::heir() const {
  const raft::Leader& leader = *raft_.leading();
  std::optional<NodeId> best;
  for (const NodeId voter : voters().nodes) {
    if (stays(voter) && (!best || leader.durable_on(voter) > leader.durable_on(*best)))
      best = voter;
  }
  return best;
}

}  // namespace warren::controller
