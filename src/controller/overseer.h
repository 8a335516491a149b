#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "controller/contacts.h"
#include "controller/messages.h"
#include "controller/state.h"
#include "raft/node.h"

namespace warren::controller {

// The leader's judgement of who is up, and its leases. It lives for one term, and at every turn
// compares the committed state with what the contacts show.
class Overseer {
 public:
  Overseer(raft::Node& raft, const State& state, const Contacts& contacts, Instant now);

  raft::Term term() const { return term_; }
  void on_lease_request(Replica from, const LeaseRequest& request);
  // The clock has moved this much between two turns. It may have jumped, so that time does not
  // count towards the end of any lease.
  void distrust(Duration gap);
  // Once a turn, with everything committed applied. Returns the leases to send.
  std::vector<LeaseGrant> tick(Instant now);

 private:
  struct AskedLease {
    Replica by;
    Duration asked_at{};
    std::uint64_t round = 0;
  };
  struct Watch {
    raft::Index proposed = 0;  // Nothing is decided or granted until this is applied.
    std::optional<AskedLease> asked;
    // When the last lease has surely run out. It is set in the turn after a grant or an election,
    // because the clock's reading may be older than the events of its own turn.
    Instant lease_over_at = never;
    std::optional<std::uint64_t> suspected_in;  // The round that must be confirmed first.
    // Set while it is kept down for a cut link.
    std::optional<Instant> probation_over_at;
    // While its disk is stalled: an empty entry whose commit shows that most disks are not.
    raft::Index disks_tested = 0;
    Instant stall_counts_at = never;
  };
  using Cut = std::pair<NodeId, NodeId>;

  bool is_settled(NodeId node) { return watches_[node].proposed <= state_.index(); }
  bool says(NodeId node, Condition condition) const;
  void judge_disks(Instant now);
  bool is_working(NodeId node) const;
  bool is_up_and_working(const Member& member) const;
  void propose(NodeId about, const Command& command);

  void review(const Member& member, Instant now);
  void suspect(const Member& member, std::optional<std::uint64_t> round);
  bool may_come_up(const Member& member, Instant now);
  std::size_t count_cuts(NodeId node) const;
  void track_cuts(Instant now);
  void bench_for_old_cuts(Instant now);
  std::optional<LeaseGrant> grant(const Member& member);

  raft::Node& raft_;
  const State& state_;
  const Contacts& contacts_;
  raft::Term term_;
  Instant elected_at_;
  Instant blames_from_ = Instant::min();
  std::map<NodeId, Watch> watches_;
  std::set<NodeId> unfit_disks_;
  // Since when two members that are up and reachable have not both heard each other.
  std::map<Cut, Instant> cuts_;
};

}  // namespace warren::controller
