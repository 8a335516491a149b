#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "base/time.h"
#include "raft/log.h"

namespace warren::raft {

// Replicates the log for one term, and works out what a majority holds.
class Leader {
 public:
  // The log ends with this term's TermStart, and outlives the leader.
  Leader(NodeId self, const Log& log, Instant now);

  Index term_start() const { return term_start_.index; }
  // Replicates to the log's voters and to `learners`.
  void set_followers(const std::vector<NodeId>& learners, Instant now);

  void on_accepted(NodeId from, const Accepted& accepted, Instant now);
  void on_rejected(NodeId from, const Rejected& rejected, Instant now);
  void on_link_up(NodeId node);
  void tick(Instant now);
  Instant deadline() const { return heartbeat_at_; }
  void send(Index commit, std::vector<Outgoing>& out);

  Index received_by(NodeId node) const;
  Index durable_on(NodeId node) const;
  // Zero until a majority holds an entry of this term: counting proves nothing about older ones.
  Index committable() const;
  bool hears_majority(Instant now) const;

  // A round is confirmed once a majority has shown that it still followed this leader at some time
  // after `start_round`.
  std::uint64_t start_round();
  bool is_confirmed(std::uint64_t round) const;

  void start_transfer(NodeId heir, Instant now);
  bool is_transferring() const { return transfer_.has_value(); }

 private:
  // One batch is in flight at a time: the next goes when `received` reaches `sent`.
  struct Follower {
    Index sent = 0;
    Index received = 0;  // Zero while the leader looks for the point where the logs agree.
    Index durable = 0;
    Index commit_sent = 0;
    std::uint64_t round = 0;
    std::uint64_t attempt = 0;
    Instant heard_at;
    bool heartbeat_due = true;
    bool snapshot_due = false;
  };
  struct Transfer {
    NodeId heir{};
    Instant give_up_at;
    bool asked = false;
  };

  Follower* note_reply(NodeId from, std::uint64_t round, Instant now);
  void send_to(NodeId node, Follower& follower, Index commit, std::vector<Outgoing>& out);
  void heartbeat_all();

  NodeId self_;
  const Log& log_;
  Position term_start_;
  std::map<NodeId, Follower> followers_;
  std::uint64_t round_ = 0;
  Instant heartbeat_at_;
  std::optional<Transfer> transfer_;
};

}  // namespace warren::raft
