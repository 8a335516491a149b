#include <utility>

#include "raft/node.h"

namespace warren::raft {

void Node::follow(NodeId leader, Instant now) {
  // Whatever is committed is in every later leader's log.
  if (!following_) following_ = Following{.leader = leader, .matched = commit_};
  following_->heard_at = now;
  votes_.reset();
  // A dead leader's last words may arrive after its link has broken.
  if (!unlinked_.contains(leader)) await_leader(now);
}

void Node::on_append(Append& append) {
  following_->round = std::max(following_->round, append.round);
  if (append.previous.index > commit_ && !log_.holds(append.previous)) {
    send(following_->leader, Rejected{.may_match = may_match_before(append.previous.index),
                                      .round = following_->round,
                                      .attempt = append.attempt});
    return;
  }
  Index index = append.previous.index;
  for (Entry& entry : append.entries) {
    if (++index <= commit_ || log_.holds({entry.term, index})) continue;
    log_.truncate_after(index - 1);
    log_.append(std::move(entry));
  }
  following_->matched = std::max(following_->matched, index);
  commit_ = std::max(commit_, std::min(append.commit, following_->matched));
  acknowledge();
}

void Node::on_snapshot(Snapshot& snapshot) {
  const Position last = snapshot.last;
  if (last.index > commit_ && !log_.holds(last)) log_.install(std::move(snapshot));
  commit_ = std::max(commit_, last.index);
  following_->matched = std::max(following_->matched, commit_);
  acknowledge();
}

// Skips a whole term at a time.
Index Node::may_match_before(Index mismatch) const {
  if (mismatch > log_.last().index) return log_.last().index;
  const Term doubted = log_.at(mismatch).term;
  Index index = mismatch - 1;
  while (index > commit_ && log_.at(index).term == doubted) --index;
  return index;
}

void Node::acknowledge() {
  send(following_->leader, Accepted{.received = following_->matched,
                                    .durable = std::min(following_->matched, log_.durable()),
                                    .round = following_->round});
}

}  // namespace warren::raft
