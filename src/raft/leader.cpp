#include "raft/leader.h"

#include <utility>

#include "base/contains.h"
#include "raft/timing.h"

namespace warren::raft {
namespace {

constexpr std::size_t append_bytes_max = 1 << 20;

}  // namespace

Leader::Leader(NodeId self, const Log& log, Instant now)
    : self_(self), log_(log), term_start_(log.last()), heartbeat_at_(next_heartbeat(now)) {}

void Leader::set_followers(const std::vector<NodeId>& learners, Instant now) {
  std::vector<NodeId> wanted = log_.voters().nodes;
  wanted.insert(wanted.end(), learners.begin(), learners.end());
  std::erase(wanted, self_);
  std::erase_if(followers_,
                [&wanted](const auto& known) { return !contains(wanted, known.first); });
  for (const NodeId node : wanted) {
    followers_.try_emplace(node, Follower{.sent = log_.last().index - 1, .heard_at = now});
  }
}

Leader::Follower* Leader::note_reply(NodeId from, std::uint64_t round, Instant now) {
  const auto found = followers_.find(from);
  if (found == followers_.end()) return nullptr;
  found->second.heard_at = now;
  found->second.round = std::max(found->second.round, round);
  return &found->second;
}

void Leader::on_accepted(NodeId from, const Accepted& accepted, Instant now) {
  if (accepted.received > log_.last().index || accepted.durable > accepted.received) return;
  Follower* follower = note_reply(from, accepted.round, now);
  if (follower == nullptr) return;
  follower->received = std::max(follower->received, accepted.received);
  follower->durable = std::max(follower->durable, accepted.durable);
  follower->sent = std::max(follower->sent, accepted.received);
}

void Leader::on_rejected(NodeId from, const Rejected& rejected, Instant now) {
  Follower* follower = note_reply(from, rejected.round, now);
  if (follower == nullptr || rejected.attempt != follower->attempt) return;
  ++follower->attempt;
  follower->received = 0;
  follower->sent = std::min(follower->sent, rejected.may_match);
  follower->snapshot_due = follower->sent < log_.base();
  follower->heartbeat_due = true;
}

void Leader::on_link_up(NodeId node) {
  const auto found = followers_.find(node);
  if (found != followers_.end()) found->second.heartbeat_due = true;
}

void Leader::tick(Instant now) {
  if (transfer_ && now >= transfer_->give_up_at) transfer_.reset();
  if (now < heartbeat_at_) return;
  heartbeat_at_ = next_heartbeat(now);
  heartbeat_all();
}

void Leader::heartbeat_all() {
  for (auto& [node, follower] : followers_) follower.heartbeat_due = true;
}

void Leader::send(Index commit, std::vector<Outgoing>& out) {
  for (auto& [node, follower] : followers_) send_to(node, follower, commit, out);
  if (transfer_ && !transfer_->asked && received_by(transfer_->heir) == log_.last().index) {
    transfer_->asked = true;
    out.push_back({transfer_->heir, {term_start_.term, TakeOver{}}});
  }
}

void Leader::send_to(NodeId node, Follower& follower, Index commit, std::vector<Outgoing>& out) {
  if (std::exchange(follower.snapshot_due, false)) {
    out.push_back({node, {term_start_.term, log_.snapshot()}});
  }
  // A follower behind the snapshot rejects this, so only one that answers is sent a snapshot.
  if (follower.sent < log_.base()) {
    follower.sent = log_.base();
    follower.heartbeat_due = true;
  }
  const bool entries_due = follower.received == follower.sent && follower.sent < log_.last().index;
  const bool commit_due = follower.received > follower.commit_sent && commit > follower.commit_sent;
  if (!entries_due && !commit_due && !follower.heartbeat_due) return;

  Append append{.previous = log_.position(follower.sent),
                .commit = commit,
                .round = round_,
                .attempt = follower.attempt};
  if (entries_due) append.entries = log_.copy_from(follower.sent + 1, append_bytes_max);
  follower.sent += append.entries.size();
  follower.commit_sent = std::min(commit, follower.sent);
  follower.heartbeat_due = false;
  out.push_back({node, {term_start_.term, std::move(append)}});
}

Index Leader::received_by(NodeId node) const {
  if (node == self_) return log_.last().index;
  const auto found = followers_.find(node);
  return found != followers_.end() ? found->second.received : 0;
}

Index Leader::durable_on(NodeId node) const {
  if (node == self_) return log_.durable();
  const auto found = followers_.find(node);
  return found != followers_.end() ? found->second.durable : 0;
}

Index Leader::committable() const {
  const Voters& voters = log_.voters();
  Index best = 0;
  for (const NodeId voter : voters.nodes) {
    const Index index = durable_on(voter);
    if (index > best && voters.majority([&](NodeId node) { return durable_on(node) >= index; })) {
      best = index;
    }
  }
  return best >= term_start() ? best : 0;
}

bool Leader::hears_majority(Instant now) const {
  return log_.voters().majority([&](NodeId node) {
    return node == self_ || now - followers_.at(node).heard_at < election_timeout_most;
  });
}

std::uint64_t Leader::start_round() {
  heartbeat_all();
  return ++round_;
}

bool Leader::is_confirmed(std::uint64_t round) const {
  return log_.voters().majority(
      [&](NodeId node) { return node == self_ || followers_.at(node).round >= round; });
}

void Leader::start_transfer(NodeId heir, Instant now) {
  transfer_ = Transfer{.heir = heir, .give_up_at = now + transfer_timeout};
}

}  // namespace warren::raft
