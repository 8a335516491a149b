#include "raft/node.h"
#include "raft/timing.h"

namespace warren::raft {
namespace {

// When the leader's link breaks, the voters poll in the order of their ids, this far apart. It is
// also the first pause after a poll that fails, which doubles a few times.
constexpr Duration poll_step = 8ms;
constexpr unsigned poll_doublings_max = 4;
// Polls this close together are rivals, and only the better one may win.
constexpr Duration rivalry = 50ms;
// How long an election that is under way is left alone.
constexpr Duration election_patience = 300ms;

}  // namespace

bool Node::is_loyal(Instant now) const {
  return leading_ || (leader(now) && now - following_->heard_at < loyalty);
}

// A voter whose removal may be uncommitted can hold the only log that is able to win.
bool Node::may_campaign() const {
  const Index changed = log_.voters_index();
  return log_.voters().contains(self_) ||
         (changed > commit_ && log_.voters_at(changed - 1).contains(self_));
}

void Node::await_leader(Instant now) {
  polling_.reset();
  failed_polls_ = 0;
  poll_at_ = now + random_.between(election_timeout_least, election_timeout_most);
}

void Node::await_election(Instant now) {
  polling_.reset();
  poll_at_ = now + random_.between(election_patience, 2 * election_patience);
}

void Node::on_link_up(NodeId node, Instant now) {
  const bool was_unlinked = unlinked_.erase(node) > 0;
  if (leading_) leading_->on_link_up(node);
  if (was_unlinked && leader(now) == node) await_leader(following_->heard_at);
  if (polling_ && log_.voters().contains(node)) send(node, Poll{log_.last()});
}

void Node::on_link_down(NodeId node, Instant now) {
  if (!unlinked_.insert(node).second || !following_ || following_->leader != node) return;
  const std::vector<NodeId>& voters = log_.voters().nodes;
  const auto ahead = std::count_if(voters.begin(), voters.end(), [this](NodeId voter) {
    return voter < self_ && !unlinked_.contains(voter);
  });
  poll_at_ = std::min(poll_at_, now + ahead * poll_step);
}

void Node::start_poll(Instant now) {
  if (!may_campaign() || is_writing_vote()) {
    await_election(now);
    return;
  }
  const Duration pause = poll_step * (1U << failed_polls_);
  failed_polls_ = std::min(failed_polls_ + 1, poll_doublings_max);
  poll_at_ = now + random_.between(pause, 2 * pause);
  polling_ = Polling{.since = now};
  for (const NodeId voter : log_.voters().nodes) {
    if (voter != self_) send(voter, Poll{log_.last()});
  }
  on_poll_granted(self_, now);
}

// Neither a poll nor a vote asks whether this node is a voter: it may not have heard yet.
void Node::on_poll(NodeId from, const Poll& poll, Instant now) {
  if (poll.last < log_.last() || is_writing_vote()) return;
  if (polling_ && now - polling_->since < rivalry && poll.last == log_.last() && self_ < from) {
    send(from, Poll{log_.last()});
    return;
  }
  polling_.reset();
  poll_at_ = std::max(poll_at_, now + rivalry);
  send(from, PollGranted{});
}

void Node::on_poll_granted(NodeId from, Instant now) {
  if (!polling_) return;
  polling_->granted.insert(from);
  if (log_.voters().majority([this](NodeId node) { return polling_->granted.contains(node); })) {
    campaign(now);
  }
}

void Node::campaign(Instant now) {
  enter_term(successor(ballot_.term), now);
  ballot_.vote = self_;
  votes_.emplace();
}

void Node::on_vote_request(NodeId from, const VoteRequest& request) {
  if (ballot_.vote || following_ || request.last < log_.last()) return;
  ballot_.vote = from;
  polling_.reset();
}

void Node::on_vote_written(Instant now) {
  await_election(now);
  if (ballot_.vote != self_) {
    send(*ballot_.vote, VoteGranted{});
    return;
  }
  for (const NodeId voter : log_.voters().nodes) {
    if (voter != self_) send(voter, VoteRequest{log_.last()});
  }
  on_vote_granted(self_, now);
}

void Node::on_vote_granted(NodeId from, Instant now) {
  if (!votes_ || is_writing_vote()) return;
  votes_->insert(from);
  if (!log_.voters().majority([this](NodeId node) { return votes_->contains(node); })) return;
  votes_.reset();
  polling_.reset();
  failed_polls_ = 0;
  log_.append({ballot_.term, TermStart{}});
  leading_.emplace(self_, log_, now);
  leading_->set_followers(learners_, now);
}

void Node::step_down(Instant now) {
  leading_.reset();
  await_election(now);
}

}  // namespace warren::raft
