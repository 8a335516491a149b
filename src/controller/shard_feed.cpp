#include "controller/shard_feed.h"

#include <algorithm>

#include "base/contains.h"
#include "controller/timing.h"

namespace warren::controller {

ShardFeed::ShardFeed(Replica self, std::uint16_t shard_count, io::Postbox& postbox)
    : self_(self), postbox_(postbox), owes_answer_(shard_count, false), health_(shard_count) {}

void ShardFeed::send_to_all(const FromControl& message) {
  for (std::size_t shard = 0; shard < owes_answer_.size(); ++shard) {
    postbox_.send({self_.node, static_cast<ShardIndex>(shard)}, io::Protocol::from_control,
                  message);
  }
}

void ShardFeed::publish(const State& state, const ViewUpdate& changes) {
  if (has_begun_) {
    send_to_all(changes);
    return;
  }
  const Member* own = state.member(self_.node);
  has_begun_ = own != nullptr && replica_of(*own) == self_ && own->presence == Presence::up;
  if (has_begun_) send_to_all(state.whole_view());
}

void ShardFeed::on_grant(const LeaseGrant& grant) {
  if (grant.to == self_ && !gave_up_lease_) early_grants_.push_back(grant);
}

void ShardFeed::pass_on_leases(raft::Index published, Instant now) {
  const Instant before = lease_until_;
  std::erase_if(early_grants_, [&](const LeaseGrant& grant) {
    const Instant until(grant.asked_at + lease_length);
    if (until <= now) return true;
    if (!has_begun_ || grant.commit > published) return false;
    lease_until_ = std::max(lease_until_, until);
    return true;
  });
  if (lease_until_ != before) send_to_all(Lease{lease_until_.time_since_epoch()});
}

void ShardFeed::give_up_lease() {
  gave_up_lease_ = true;
  early_grants_.clear();
  lease_until_ = Instant::min();
  if (has_begun_) send_to_all(Lease{});
}

bool ShardFeed::awaits_answers() const {
  return contains(owes_answer_, true);
}

void ShardFeed::probe(Instant now) {
  if (now < probed_at_ + probe_interval || awaits_answers()) return;
  probed_at_ = now;
  owes_answer_.assign(owes_answer_.size(), true);
  send_to_all(Probe{});
}

void ShardFeed::on_probe_answer(ShardIndex shard, ProbeAnswer answer) {
  if (raw(shard) >= owes_answer_.size()) return;
  owes_answer_[raw(shard)] = false;
  health_[raw(shard)] = answer.health;
}

Health ShardFeed::health() const {
  return *std::max_element(health_.begin(), health_.end());
}

bool ShardFeed::is_stuck(Instant now) const {
  return now >= probed_at_ + probe_patience && awaits_answers();
}

}  // namespace warren::controller
