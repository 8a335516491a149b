#include <gtest/gtest.h>

#include "controller/cluster.h"

namespace warren::controller {
namespace {

// Well within the time-out of a hand-over.
constexpr Duration promptly = 300ms;

bool await_stopped(Cluster& cluster, Machine first, Machine end) {
  return cluster.world().run_until(
      [&] {
        for (Machine machine = first; machine < end; ++machine) {
          if (cluster.world().is_running(machine)) return false;
        }
        return true;
      },
      promptly);
}

TEST(CleanStop, NodeThatHearsOnlyTheLeaderStaysUntilItIsFenced) {
  Cluster cluster({.machines = 5});
  cluster.form(5);
  const Machine leaver = cluster.followers().front();
  for (const Machine follower : cluster.followers()) {
    if (follower != leaver) cluster.world().partition(leaver, follower);
  }
  cluster.world().run_for(1500ms);
  ASSERT_TRUE(cluster.serves(leaver));
  cluster.begin_stop(leaver);
  ASSERT_TRUE(await_stopped(cluster, leaver, leaver + 1));
  EXPECT_EQ(cluster.member(leaver).presence, Presence::fenced);
}

TEST(CleanStop, LeaderIsFencedAtOnceAndKeepsItsVote) {
  Cluster cluster({});
  cluster.form(3);
  const Machine leaver = *cluster.leader();
  cluster.begin_stop(leaver);
  ASSERT_TRUE(await_stopped(cluster, leaver, leaver + 1));
  EXPECT_TRUE(cluster.others_see(leaver, Presence::fenced));
  ASSERT_TRUE(cluster.leader());
  EXPECT_EQ(cluster.status(*cluster.leader()).voters.size(), 3U);
}

TEST(CleanStop, LastNodeStandingServesAndTheOthersWaitForIt) {
  Cluster cluster({});
  cluster.form(3);
  cluster.stop(0);
  cluster.stop(1);
  EXPECT_EQ(cluster.status(2).voters, std::vector{cluster.id(2)});
  EXPECT_FALSE(cluster.world().run_until([&] { return !cluster.serves(2); }, 5s));
  cluster.stop(2);

  cluster.start(0);
  cluster.start(1);
  cluster.world().run_for(5s);
  EXPECT_FALSE(cluster.serves(0) || cluster.serves(1));
  EXPECT_EQ(cluster.status(0).waiting_for, std::vector{Cluster::name(2)});
  EXPECT_EQ(cluster.status(1).waiting_for, std::vector{Cluster::name(2)});
  cluster.start(2);
  EXPECT_TRUE(cluster.world().run_until([&] { return cluster.all_running_serve(); }, promptly));
}

TEST(CleanStop, ReturningNodeHasItsVoteBackBeforeItServes) {
  Cluster cluster({.machines = 2});
  cluster.form(2);
  cluster.stop(0);
  ASSERT_EQ(cluster.status(1).voters.size(), 1U);
  cluster.start(0);
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.serves(0); }, promptly));
  EXPECT_EQ(cluster.status(0).voters.size(), 2U);
}

TEST(CleanStop, CrashedVoterLosesItsVoteFirst) {
  Cluster cluster({.machines = 4});
  cluster.form(4);
  cluster.world().kill(3);
  cluster.stop(2);
  EXPECT_EQ(cluster.status(0).voters.size(), 3U);
  EXPECT_FALSE(cluster.world().run_until([&] { return !cluster.all_running_serve(); }, 5s));
}

TEST(CleanStop, AllButOneAtTheSameMomentLeaveItServing) {
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    SCOPED_TRACE(seed);
    const std::size_t size = 1 + seed;
    Cluster cluster({.seed = seed, .machines = size});
    cluster.form(size);
    const Machine last = size - 1;
    for (Machine machine = 0; machine < last; ++machine) cluster.begin_stop(machine);
    ASSERT_TRUE(await_stopped(cluster, 0, last));
    cluster.world().run_for(4s);
    EXPECT_TRUE(cluster.serves(last));
  }
}

TEST(CleanStop, AllAtTheSameMomentIsQuickAndRestartable) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    SCOPED_TRACE(seed);
    const std::size_t size = 1 + seed % 5;
    Cluster cluster({.seed = seed, .machines = size});
    cluster.form(size);
    for (Machine machine = 0; machine < size; ++machine) {
      cluster.begin_stop(machine);
      cluster.world().run_for(seed > 5 ? 2ms : 0ms);
    }
    ASSERT_TRUE(await_stopped(cluster, 0, size));
    cluster.start_stopped();
    EXPECT_TRUE(cluster.world().run_until([&] { return cluster.all_running_serve(); }, promptly));
  }
}

TEST(CleanStop, HandOverThatCannotFinishStopsAnyway) {
  Cluster cluster({});
  cluster.form(3);
  for (Machine machine = 0; machine < 3; ++machine) {
    cluster.world().set_disk_latency(machine, {1h, 1h});
  }
  cluster.begin_stop(1);
  cluster.world().run_for(1s);
  EXPECT_FALSE(cluster.shard(1).has_lease());
  EXPECT_TRUE(cluster.world().run_until([&] { return !cluster.world().is_running(1); }, 1300ms));
}

}  // namespace
}  // namespace warren::controller
