#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/random.h"
#include "base/time.h"
#include "raft/leader.h"
#include "raft/log.h"
#include "raft/types.h"

namespace warren::raft {

// One member of a Raft group. After any events, its owner calls `tick`, applies the log up to
// `commit`, stores `take_write` and sends `take_messages`.
//
// No message waits for the disk, because none claims more than the disk holds: votes go out once
// they are written, and a follower reports what it has received apart from what is durable.
// Messages may be lost, repeated and reordered.
class Node {
 public:
  Node(NodeId self, Stored stored, std::uint64_t seed, Instant now);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  void receive(NodeId from, Message message, Instant now);
  void on_link_up(NodeId node, Instant now);
  // If it is the leader's, the election starts at once.
  void on_link_down(NodeId node, Instant now);
  void tick(Instant now);
  Instant deadline() const { return leading_ ? leading_->deadline() : poll_at_; }

  std::vector<Outgoing> take_messages();
  // Empty while the previous write is under way.
  std::optional<Write> take_write();
  void on_written(Instant now);

  Term term() const { return ballot_.term; }
  const Log& log() const { return log_; }
  Index commit() const { return commit_; }
  // This node, or a leader that it has heard lately and has a link to.
  std::optional<NodeId> leader(Instant now) const;
  // `state` is the result of the entries up to `index`, which is committed.
  void compact(Index index, std::string state);
  // The nodes besides the voters that get the log whenever this node leads.
  void set_learners(std::vector<NodeId> learners, Instant now);

  // Breaks with the group: this node becomes the only voter, and will commit its whole log and then
  // `command`. The owner must keep it apart from the nodes that have not reached `term`.
  void secede(Term term, std::string command, Instant now);

  // Null unless this node leads.
  const Leader* leading() const { return leading_ ? &*leading_ : nullptr; }
  // It leads and has committed an entry of its term, so `commit` is the group's.
  bool is_established() const { return leading_ && commit_ >= leading_->term_start(); }
  // It leads, is not handing over, and has not too much uncommitted.
  bool can_propose() const;
  Index propose(std::string command);
  // It can propose, is established, and the previous change is committed.
  bool can_change_voters() const;
  void add_voter(NodeId node, Instant now);
  // Never the last one. A leader that removes itself steps down once that is committed.
  void remove_voter(NodeId node, Instant now);
  // For a leader only; see Leader.
  std::uint64_t start_round() { return leading_.value().start_round(); }
  void transfer_to(NodeId heir, Instant now) { leading_.value().start_transfer(heir, now); }

 private:
  // What this node knows of the leader that it follows in the current term.
  struct Following {
    NodeId leader{};
    Instant heard_at;
    Index matched = 0;
    std::uint64_t round = 0;
  };
  struct Polling {
    Instant since;
    std::set<NodeId> granted;
  };

  // node.cpp
  void send(NodeId to, Message::Body body);
  void dispatch(NodeId from, Message::Body& body, Instant now);
  void enter_term(Term term, Instant now);
  void advance_commit(Instant now);
  void change_voters(Voters voters, Instant now);

  // election.cpp
  bool is_loyal(Instant now) const;
  bool is_writing_vote() const { return ballot_.vote && ballot_ != durable_ballot_; }
  bool may_campaign() const;
  void await_leader(Instant now);
  void await_election(Instant now);
  void start_poll(Instant now);
  void on_poll(NodeId from, const Poll& poll, Instant now);
  void on_poll_granted(NodeId from, Instant now);
  void campaign(Instant now);
  void on_vote_request(NodeId from, const VoteRequest& request);
  void on_vote_written(Instant now);
  void on_vote_granted(NodeId from, Instant now);
  void step_down(Instant now);

  // follower.cpp
  void follow(NodeId leader, Instant now);
  void on_append(Append& append);
  void on_snapshot(Snapshot& snapshot);
  Index may_match_before(Index mismatch) const;
  void acknowledge();

  NodeId self_;
  Random random_;
  Ballot ballot_;
  Ballot durable_ballot_;
  std::optional<Ballot> writing_;
  Log log_;
  Index commit_;
  std::vector<NodeId> learners_;
  std::set<NodeId> unlinked_;
  std::vector<Outgoing> outgoing_;

  std::optional<Leader> leading_;
  std::optional<Following> following_;
  // A candidate keeps its votes while it polls for the next term, as slow disks deliver them late.
  std::optional<std::set<NodeId>> votes_;
  std::optional<Polling> polling_;
  Instant poll_at_;
  unsigned failed_polls_ = 0;
};

}  // namespace warren::raft
