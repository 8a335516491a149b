#include "raft/node.h"

#include <utility>

#include "base/check.h"
#include "base/overloaded.h"
#include "raft/timing.h"

namespace warren::raft {
namespace {

constexpr Index uncommitted_entries_max = 1024;

bool is_request(const Message::Body& body) {
  return std::holds_alternative<Poll>(body) || std::holds_alternative<VoteRequest>(body) ||
         std::holds_alternative<Append>(body);
}

}  // namespace

Node::Node(NodeId self, Stored stored, std::uint64_t seed, Instant now)
    : self_(self),
      random_(seed),
      ballot_(stored.ballot),
      durable_ballot_(stored.ballot),
      log_(std::move(stored.snapshot), std::move(stored.entries)),
      commit_(log_.base()),
      poll_at_(now) {}

void Node::send(NodeId to, Message::Body body) {
  outgoing_.push_back({to, {ballot_.term, std::move(body)}});
}

void Node::receive(NodeId from, Message message, Instant now) {
  if (message.term < ballot_.term) {
    if (is_request(message.body)) send(from, Outdated{});
    return;
  }
  if (std::holds_alternative<Poll>(message.body) && is_loyal(now)) return;
  if (message.term > ballot_.term) enter_term(message.term, now);
  dispatch(from, message.body, now);
  advance_commit(now);
}

void Node::dispatch(NodeId from, Message::Body& body, Instant now) {
  std::visit(Overloaded{
                 [&](const Poll& poll) { on_poll(from, poll, now); },
                 [&](const PollGranted&) { on_poll_granted(from, now); },
                 [&](const VoteRequest& request) { on_vote_request(from, request); },
                 [&](const VoteGranted&) { on_vote_granted(from, now); },
                 [&](Append& append) {
                   if (leading_) return;
                   follow(from, now);
                   on_append(append);
                 },
                 [&](Snapshot& snapshot) {
                   if (leading_) return;
                   follow(from, now);
                   on_snapshot(snapshot);
                 },
                 [&](const Accepted& accepted) {
                   if (leading_) leading_->on_accepted(from, accepted, now);
                 },
                 [&](const Rejected& rejected) {
                   if (leading_) leading_->on_rejected(from, rejected, now);
                 },
                 [&](const TakeOver&) {
                   if (!leading_ && log_.voters().contains(self_)) campaign(now);
                 },
                 [](const Outdated&) {},
             },
             body);
}

void Node::enter_term(Term term, Instant now) {
  ballot_ = {.term = term};
  leading_.reset();
  following_.reset();
  votes_.reset();
  await_election(now);
}

void Node::tick(Instant now) {
  if (leading_ && !leading_->hears_majority(now)) step_down(now);
  if (leading_) {
    leading_->tick(now);
  } else if (now >= poll_at_) {
    start_poll(now);
  }
}

void Node::advance_commit(Instant now) {
  if (!leading_) return;
  commit_ = std::max(commit_, leading_->committable());
  if (!log_.voters().contains(self_) && commit_ >= log_.voters_index()) {
    leading_->send(commit_, outgoing_);
    step_down(now);
  }
}

std::vector<Outgoing> Node::take_messages() {
  if (leading_) leading_->send(commit_, outgoing_);
  return std::exchange(outgoing_, {});
}

std::optional<Write> Node::take_write() {
  if (writing_ || (ballot_ == durable_ballot_ && !log_.has_unwritten())) return std::nullopt;
  writing_ = ballot_;
  return log_.take_write(ballot_);
}

void Node::on_written(Instant now) {
  WARREN_CHECK(writing_);
  const bool was_writing_vote = is_writing_vote();
  durable_ballot_ = *std::exchange(writing_, std::nullopt);
  log_.on_written();
  if (following_) {
    acknowledge();
  } else if (was_writing_vote && !is_writing_vote()) {
    on_vote_written(now);
  }
  advance_commit(now);
}

std::optional<NodeId> Node::leader(Instant now) const {
  if (leading_) return self_;
  if (!following_ || unlinked_.contains(following_->leader)) return std::nullopt;
  if (now - following_->heard_at >= election_timeout_least) return std::nullopt;
  return following_->leader;
}

void Node::compact(Index index, std::string state) {
  WARREN_CHECK(index <= commit_);
  log_.compact(index, std::move(state));
}

void Node::set_learners(std::vector<NodeId> learners, Instant now) {
  learners_ = std::move(learners);
  if (leading_) leading_->set_followers(learners_, now);
}

void Node::secede(Term term, std::string command, Instant now) {
  WARREN_CHECK(term > ballot_.term);
  enter_term(term, now);
  log_.append({term, Voters{{self_}}});
  log_.append({term, std::move(command)});
  poll_at_ = now;
}

bool Node::can_propose() const {
  return leading_ && !leading_->is_transferring() &&
         log_.last().index - std::max(commit_, leading_->term_start()) < uncommitted_entries_max;
}

Index Node::propose(std::string command) {
  WARREN_CHECK(can_propose());
  log_.append({ballot_.term, std::move(command)});
  return log_.last().index;
}

bool Node::can_change_voters() const {
  return can_propose() && is_established() && commit_ >= log_.voters_index();
}

void Node::add_voter(NodeId node, Instant now) {
  WARREN_CHECK(!log_.voters().contains(node));
  Voters voters = log_.voters();
  voters.nodes.insert(std::upper_bound(voters.nodes.begin(), voters.nodes.end(), node), node);
  change_voters(std::move(voters), now);
}

void Node::remove_voter(NodeId node, Instant now) {
  Voters voters = log_.voters();
  std::erase(voters.nodes, node);
  change_voters(std::move(voters), now);
}

void Node::change_voters(Voters voters, Instant now) {
  WARREN_CHECK(can_change_voters() && !voters.nodes.empty());
  log_.append({ballot_.term, std::move(voters)});
  leading_->set_followers(learners_, now);
}

}  // namespace warren::raft
