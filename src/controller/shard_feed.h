#pragma once

#include <cstdint>
#include <vector>

#include "base/time.h"
#include "controller/messages.h"
#include "controller/state.h"
#include "io/postbox.h"

namespace warren::controller {

// Sends this node's shards their views, leases and probes, in the order that view.h promises.
class ShardFeed {
 public:
  ShardFeed(Replica self, std::uint16_t shard_count, io::Postbox& postbox);

  void publish(const State& state, const ViewUpdate& changes);
  // The shards have had their first view.
  bool has_begun() const { return has_begun_; }

  void on_grant(const LeaseGrant& grant);
  // `published` is the index up to which every change has been published.
  void pass_on_leases(raft::Index published, Instant now);
  // Ends the lease, and ignores later grants.
  void give_up_lease();
  bool has_lease(Instant now) const { return now < lease_until_; }

  void relink(NodeId node) { send_to_all(Relink{node}); }

  void probe(Instant now);
  void on_probe_answer(ShardIndex shard, ProbeAnswer answer);
  // The whole process did not run for `stall`.
  void excuse(Duration stall) { probed_at_ += stall; }
  bool is_stuck(Instant now) const;
  // That of the worst shard.
  Health health() const;

 private:
  bool awaits_answers() const;
  void send_to_all(const FromControl& message);

  Replica self_;
  io::Postbox& postbox_;
  bool has_begun_ = false;
  std::vector<LeaseGrant> early_grants_;  // Ahead of the log. Each goes when it has run out.
  Instant lease_until_ = Instant::min();
  bool gave_up_lease_ = false;
  std::vector<bool> owes_answer_;  // By shard.
  std::vector<Health> health_;
  Instant probed_at_ = Instant::min();
};

}  // namespace warren::controller
