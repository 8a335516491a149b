"""Real mistakes in replication and consensus, each as one edit of the source."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bug:
    name: str
    file: str  # Under src/.
    right: str  # Occurs once in the file, whatever its line breaks.
    wrong: str


REPLICATION = [
    Bug(
        "primary confirms before its own sync",
        "replication/primary.cpp",
        "Index safe = mark_.safe(context_);",
        "Index safe = last_;",
    ),
    Bug(
        "backup answers before its sync",
        "replication/backup.cpp",
        "const Progress safe = mark_.safe(context_);",
        "const Progress safe = received_;",
    ),
    Bug(
        "primary does not wait for a member that seems down",
        "replication/primary.cpp",
        "feed == feeds_.end() ? 0 :",
        "feed == feeds_.end() ? last_ :",
    ),
    Bug(
        "replica joins before it has caught up",
        "replication/primary.cpp",
        "feed.safe_index() >= std::max<Index>(committed_, 1);",
        "true;",
    ),
    Bug(
        "stale replica is promoted",
        "replication/placement_rules.cpp",
        ": terms.mirroring.promote_on_failure;",
        ": true;",
    ),
    Bug(
        "backup ignores a new epoch",
        "replication/replicator.cpp",
        "tracked.backup && tracked.backup->epoch() != placement.epoch",
        "false",
    ),
    Bug(
        "heir keeps the old epoch",
        "replication/placement_rules.cpp",
        "epoch_after(placement.epoch, view), self, {self}};",
        "placement.epoch, self, {self}};",
    ),
    Bug(
        "damaged replica stays in sync",
        "replication/replicator.cpp",
        "return tracked.log != nullptr && tracked.log->damaged() &&",
        "return false &&",
    ),
    Bug(
        "repeated publish is stored again",
        "queue/publish_ledger.cpp",
        "latest == latest_.end() ||",
        "true ||",
    ),
    Bug(
        "new primary delivers before it knows what is held",
        "queue/host.cpp",
        "now >= collecting_.front().deadline ||",
        "true ||",
    ),
    Bug(
        "inherited messages are not marked redelivered",
        "queue/exposure.cpp",
        "mark->intersection(live) : live;",
        "mark->intersection(live) : IdSet();",
    ),
    Bug(
        "dead letter is dropped before its target has it",
        "queue/contents.cpp",
        "departures_.add(ids, reason, draft_);",
        "departures_.add(ids, reason, draft_); remove(ids);",
    ),
    Bug(
        "definition returns before every shard has it",
        "registry/keeper.cpp",
        "if (applied > term_->stable) {",
        "applied = term_->published; if (applied > term_->stable) {",
    ),
    Bug(
        "controller swaps a placement without comparing",
        "controller/state.cpp",
        "if (placement.version != version_of(log) + 1) continue;",
        "placement.version = version_of(log) + 1;",
    ),
    Bug(
        "node is fenced while its lease runs",
        "controller/overseer.cpp",
        "now + lease_length + lease_drift_margin;",
        "now + lease_length / 4;",
    ),
    Bug(
        "leader trusts a clock that has leapt",
        "controller/overseer.cpp",
        "watch.lease_over_at += gap;",
        "watch.lease_over_at += gap * 0;",
    ),
]

RAFT = [
    Bug(
        "earlier term's entry is committed by counting",
        "raft/leader.cpp",
        "return best >= term_start() ? best : 0;",
        "return best;",
    ),
    Bug(
        "unchecked entries are acknowledged",
        "raft/follower.cpp",
        "std::max(following_->matched, index);",
        "log_.last().index;",
    ),
    Bug(
        "snapshot takes uncommitted voters",
        "raft/log.cpp",
        "{position(index), voters_at(index),",
        "{position(index), voters(),",
    ),
    Bug(
        "last voters count as committed after a restart",
        "raft/node.cpp",
        "commit_(log_.base()),",
        "commit_(log_.voters_index()),",
    ),
    Bug(
        "voters roll back past a compaction",
        "raft/log.cpp",
        "{position(index), voters_at(index),",
        "{position(index), snapshot_.voters,",
    ),
    Bug(
        "node votes twice in a term",
        "raft/election.cpp",
        "if (ballot_.vote || following_ || request.last < log_.last()) return;",
        "if (request.last < log_.last()) return;",
    ),
    Bug(
        "sole voter leads without a new term",
        "raft/election.cpp",
        "void Node::campaign(Instant now) {",
        "void Node::campaign(Instant now) {"
        " if (log_.voters().nodes.size() == 1 && ballot_.vote == self_) {"
        " votes_.emplace(); return on_vote_granted(self_, now); }",
    ),
    Bug(
        "node that has not heard of its promotion does not vote",
        "raft/election.cpp",
        "if (ballot_.vote ||",
        "if (!log_.voters().contains(self_) || ballot_.vote ||",
    ),
    Bug(
        "refused pre-vote hides a higher term",
        "raft/node.cpp",
        "return std::holds_alternative<Poll>(body) ||",
        "return",
    ),
    Bug(
        "late append is applied after a snapshot",
        "raft/follower.cpp",
        "if (++index <= commit_ || log_.holds({entry.term, index})) continue;",
        "if (log_.holds({entry.term, ++index})) continue;",
    ),
]
