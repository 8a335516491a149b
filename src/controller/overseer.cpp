#include "controller/overseer.h"

#include <algorithm>
#include <utility>

#include "base/codec.h"
#include "controller/timing.h"
#include "controller/votes.h"

namespace warren::controller {

Overseer::Overseer(raft::Node& raft, const State& state, const Contacts& contacts, Instant now)
    : raft_(raft), state_(state), contacts_(contacts), term_(raft.term()), elected_at_(now) {}

void Overseer::on_lease_request(Replica from, const LeaseRequest& request) {
  watches_[from.node].asked = AskedLease{from, request.asked_at, raft_.start_round()};
}

void Overseer::distrust(Duration gap) {
  for (auto& [node, watch] : watches_) {
    if (watch.lease_over_at != never) watch.lease_over_at += gap;
  }
}

std::vector<LeaseGrant> Overseer::tick(Instant now) {
  if (!raft_.is_established()) return {};
  for (auto& [node, watch] : watches_) {
    if (watch.lease_over_at == never) watch.lease_over_at = now + lease_length + lease_drift_margin;
  }
  judge_disks(now);
  track_cuts(now);
  // A leader that has lost the majority is itself the one that is cut off.
  if (contacts_.reaches_majority(raft_.log().voters())) {
    for (const Member& member : state_.members()) {
      if (is_settled(member.id)) review(member, now);
    }
    bench_for_old_cuts(now);
  } else {
    // When it is back in touch, the others will not all be heard at the same moment.
    blames_from_ = now + silence_max;
  }
  std::vector<LeaseGrant> grants;
  for (const Member& member : state_.members()) {
    if (const auto granted = grant(member)) grants.push_back(*granted);
  }
  return grants;
}

bool Overseer::says(NodeId node, Condition condition) const {
  return contacts_.is_reachable(node) && contacts_.heartbeat_of(node).condition == condition;
}

// A stalled disk counts against a node only while another node could do its work.
void Overseer::judge_disks(Instant now) {
  const auto& members = state_.members();
  const bool has_sound_node =
      std::any_of(members.begin(), members.end(), [this](const Member& one) {
        return one.type != NodeType::witness && one.presence == Presence::up &&
               says(one.id, Condition::working);
      });
  unfit_disks_.clear();
  for (const Member& member : members) {
    Watch& watch = watches_[member.id];
    if (!has_sound_node || !says(member.id, Condition::disk_stalled)) {
      watch.disks_tested = 0;
      watch.stall_counts_at = never;
    } else if (member.presence != Presence::up || now >= watch.stall_counts_at) {
      unfit_disks_.insert(member.id);
    } else if (watch.disks_tested == 0) {
      if (raft_.can_propose()) watch.disks_tested = raft_.propose(encoded(Command(Forget{})));
    } else if (watch.disks_tested <= state_.index()) {
      // If all disks have just come back together, the node needs a probe to find that out.
      watch.stall_counts_at = std::min(watch.stall_counts_at, now + 2 * probe_interval);
    }
  }
}

bool Overseer::is_working(NodeId node) const {
  return says(node, Condition::working) ||
         (says(node, Condition::disk_stalled) && !unfit_disks_.contains(node));
}

bool Overseer::is_up_and_working(const Member& member) const {
  return member.presence == Presence::up && is_working(member.id) &&
         contacts_.running(member.id) == replica_of(member);
}

void Overseer::propose(NodeId about, const Command& command) {
  if (raft_.can_propose()) watches_[about].proposed = raft_.propose(encoded(command));
}

void Overseer::review(const Member& member, Instant now) {
  const NodeId node = member.id;
  const auto suspected_in = std::exchange(watches_[node].suspected_in, std::nullopt);
  if (is_up_and_working(member)) return;
  if (contacts_.is_stopping(node)) {
    const Replica leaver = contacts_.running(node);
    if (!state_.has_departed(leaver)) propose(node, Depart{leaver});
  } else if (may_come_up(member, now)) {
    const Heartbeat& said = contacts_.heartbeat_of(node);
    propose(node, MarkUp{contacts_.running(node), said.host, said.port, said.shard_count});
  } else if (member.presence == Presence::up) {
    const bool in_grace = !contacts_.was_ever_reachable(node) && now < elected_at_ + start_grace;
    if (!in_grace && now >= blames_from_) suspect(member, suspected_in);
  } else if (member.presence == Presence::down && now >= watches_[node].lease_over_at) {
    propose(node, Fence{replica_of(member)});
  }
}

// A leader that has gone deaf misses one follower a moment before the next. If it proposed then,
// its successor would commit that. So it first checks that a majority still answers.
void Overseer::suspect(const Member& member, std::optional<std::uint64_t> round) {
  if (!round) round = raft_.start_round();
  if (raft_.leading()->is_confirmed(*round))
    return propose(member.id, MarkDown{replica_of(member)});
  watches_[member.id].suspected_in = round;
}

bool Overseer::may_come_up(const Member& member, Instant now) {
  const NodeId node = member.id;
  if (!is_working(node)) return false;
  const Replica running = contacts_.running(node);
  if (running.incarnation < member.incarnation || state_.has_departed(running)) return false;
  std::optional<Instant>& probation_over_at = watches_[node].probation_over_at;
  if (running.incarnation == member.incarnation) {
    const bool is_cut =
        std::any_of(state_.members().begin(), state_.members().end(), [&](const Member& other) {
          return other.id != node && is_up_and_working(other) && contacts_.is_cut(node, other.id);
        });
    if (is_cut && probation_over_at) probation_over_at = now + cut_link_probation;
    if (is_cut || now < probation_over_at.value_or(now)) return false;
    if (raft_.leading()->received_by(node) < raft_.commit()) return false;
  }
  probation_over_at.reset();
  return true;
}

void Overseer::track_cuts(Instant now) {
  std::map<Cut, Instant> cuts;
  for (const Member& one : state_.members()) {
    if (!is_up_and_working(one)) continue;
    for (const Member& other : state_.members()) {
      if (other.id <= one.id || !is_up_and_working(other)) continue;
      if (!contacts_.is_cut(one.id, other.id)) continue;
      const Cut cut{one.id, other.id};
      const auto known = cuts_.find(cut);
      cuts[cut] = known != cuts_.end() ? known->second : now;
    }
  }
  cuts_ = std::move(cuts);
}

std::size_t Overseer::count_cuts(NodeId node) const {
  return std::count_if(cuts_.begin(), cuts_.end(), [node](const auto& known) {
    return known.first.first == node || known.first.second == node;
  });
}

void Overseer::bench_for_old_cuts(Instant now) {
  for (const auto& [cut, since] : cuts_) {
    const auto [one, other] = cut;
    if (now - since < cut_link_patience || !is_settled(one) || !is_settled(other)) continue;
    const NodeId benched = count_cuts(one) > count_cuts(other) ? one : other;
    watches_[benched].probation_over_at = now + cut_link_probation;
    propose(benched, MarkDown{contacts_.running(benched)});
  }
}

std::optional<LeaseGrant> Overseer::grant(const Member& member) {
  Watch& watch = watches_[member.id];
  if (!watch.asked || watch.asked->by != replica_of(member)) return std::nullopt;
  if (!is_settled(member.id) || !is_up_and_working(member)) return std::nullopt;
  if (lacks_vote(raft_.log().voters_at(raft_.commit()), member.id)) return std::nullopt;
  if (!raft_.leading()->is_confirmed(watch.asked->round)) return std::nullopt;
  const AskedLease asked = *std::exchange(watch.asked, std::nullopt);
  watch.lease_over_at = never;
  return LeaseGrant{.to = asked.by, .asked_at = asked.asked_at, .commit = raft_.commit()};
}

}  // namespace warren::controller
