#include <gtest/gtest.h>

#include "controller/cluster.h"
#include "fakes/seeds.h"

namespace warren::controller {
namespace {

// Random faults and requests, under the checks of Cluster; then repairs, and all must be well.
class Chaos {
 public:
  explicit Chaos(std::uint64_t seed)
      : random_(seed),
        size_(2 + random_.below(5)),
        cluster_({.seed = seed,
                  .machines = size_,
                  .between_machines = {50us, random_.one_in(3) ? 10ms : 1ms},
                  .clock_drift_ppm_max = 20'000}),
        world_(cluster_.world()) {}

  std::uint64_t run() {
    cluster_.form(size_);
    for (int step = 0; step < 40; ++step) {
      disturb(random_.below(size_), random_.below(size_));
      request(random_.below(size_));
      if (random_.one_in(3)) operate(random_.below(size_), random_.below(size_));
      world_.run_for(random_.between(0ms, random_.one_in(4) ? 4s : 30ms));
    }
    repair();
    expect_healed();
    return world_.trace_hash();
  }

 private:
  void disturb(Machine one, Machine other) {
    if (random_.one_in(3)) one = cluster_.leader().value_or(one);
    if (!world_.is_running(one)) return cluster_.start(one);
    switch (random_.below(14)) {
      case 0:
        return world_.kill(one);
      case 1:
        return world_.cut_power(one);
      case 2:
        return cluster_.begin_stop(one);
      case 3:
        return world_.pause(one);
      case 4:
        return world_.isolate(one);
      case 5:
        return world_.partition(one, other);
      case 6:
        return world_.block(one, other);
      case 7:
        return world_.break_links(one, other);
      case 8:
        return world_.set_disk_latency(one, {100us, random_.one_in(2) ? 2s : 50ms});
      case 9:
        return cluster_.start_stopped();
      case 10:
        return world_.resume(one);
      default:
        return heal();
    }
  }

  // Most of these are refused or time out, as a hasty operator's would.
  void operate(Machine through, Machine subject) {
    const NodeId node = cluster_.id(subject);
    const bool runs = world_.is_running(through);
    if (random_.one_in(6) && !(runs && cluster_.status(through).has_majority)) {
      static_cast<void>(cluster_.force_boot(through));
      return;
    }
    if (!runs) return;
    cluster_.call(through, [&](Controller& controller) {
      const auto ignore = [](const Status&) {};
      if (random_.one_in(2)) return controller.forget(node, ignore);
      if (random_.one_in(2)) return controller.set_drained(node, random_.one_in(2), ignore);
      controller.change_type(node, random_.one_in(2) ? NodeType::ram : NodeType::disc, ignore);
    });
  }

  void request(Machine machine) {
    if (!world_.is_running(machine)) return;
    const LogId log{random_.below(4)};
    if (random_.one_in(5)) return cluster_.ask(machine, Forget{{log}});
    Place place =
        place_on(cluster_.replica(machine), log, cluster_.shard(machine).version_of(log) + 1);
    // Now and then a large entry, to bring on compactions and snapshots.
    std::vector<Replica>& in_sync = place.placements.front().second.in_sync;
    in_sync.push_back(cluster_.replica(random_.below(size_)));
    if (random_.one_in(8)) {
      place.placements.push_back({LogId{9}, {99, {}, {}, std::vector(3000, in_sync.front())}});
    }
    cluster_.ask(machine, place);
  }

  void heal() {
    world_.heal_all(static_cast<fakes::Healing>(random_.below(3)));
    for (Machine machine = 0; machine < size_; ++machine) world_.resume(machine);
  }

  void repair() {
    heal();
    for (Machine machine = 0; machine < size_; ++machine) {
      world_.set_disk_latency(machine, {100us, 2ms});
    }
    world_.run_for(2500ms);  // Clean stops end.
    cluster_.start_stopped();
    world_.run_for(9s);  // Operators' changes end.
    for (Machine machine = 0; machine < size_; ++machine) {
      if (!cluster_.knows_it_is_forgotten(machine)) continue;
      ASSERT_TRUE(cluster_.leader());
      cluster_.join(machine, *cluster_.leader());
      world_.run_for(2s);
    }
  }

  void expect_healed() {
    ASSERT_TRUE(cluster_.all_running_serve());
    const Machine asker = random_.below(size_);
    cluster_.ask(asker, place_on(cluster_.replica(asker), LogId{100}, 1));
    EXPECT_FALSE(world_.run_until([this] { return !cluster_.all_running_serve(); }, 3500ms));
    for (Machine machine = 0; machine < size_; ++machine) {
      EXPECT_EQ(cluster_.shard(machine).version_of(LogId{100}), 1U);
      EXPECT_EQ(cluster_.status(machine).voters.size(), std::min<std::size_t>(size_, 5));
    }
  }

  Random random_;
  std::size_t size_;
  Cluster cluster_;
  fakes::World& world_;
};

TEST(ControllerChaos, InvariantsHoldAndTheClusterHeals) {
  const fakes::SeedRange seeds = fakes::seeds_to_run(4);
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    Chaos(seed).run();
    ASSERT_FALSE(HasFailure()) << "replay with WARREN_SEED=" << seed;
  }
}

TEST(ControllerChaos, SameSeedGivesTheSameTrace) {
  EXPECT_EQ(Chaos(6).run(), Chaos(6).run());
}

}  // namespace
}  // namespace warren::controller
