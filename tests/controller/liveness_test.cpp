#include <gtest/gtest.h>

#include "controller/cluster.h"

// The time limits here are in simulated time: they pin down which timers a story may wait for.
namespace warren::controller {
namespace {

bool await_all_serving(Cluster& cluster, Duration limit) {
  return cluster.world().run_until([&] { return cluster.all_running_serve(); }, limit);
}

bool await_seen(Cluster& cluster, Machine machine, Presence presence, Duration limit) {
  return cluster.world().run_until([&] { return cluster.others_see(machine, presence); }, limit);
}

TEST(Liveness, SoleVoterServesWithoutWaitingForATimer) {
  Cluster cluster({.machines = 1});
  for (std::uint64_t boot = 1; boot <= 3; ++boot) {
    cluster.start(0);
    ASSERT_TRUE(await_all_serving(cluster, 8ms));
    EXPECT_EQ(cluster.member(0).incarnation, Incarnation{boot});
    EXPECT_EQ(cluster.member(0).shard_count, Cluster::shard_count);
    const Replica first{cluster.id(0), Incarnation{1}};
    EXPECT_EQ(cluster.shard(0).placements.at(definitions_log),
              (Placement{1, Epoch{1}, first, {first}}));
    cluster.world().cut_power(0);
  }
}

TEST(Liveness, IdleClusterKeepsItsLeasesWithFewTurnsAndNoWrites) {
  Cluster cluster({});
  cluster.form(3);
  const auto turns = cluster.world().turns();
  const auto writes = cluster.world().disk(0).counts().writes;
  EXPECT_FALSE(cluster.world().run_until([&] { return !cluster.all_running_serve(); }, 10s));
  EXPECT_LT(cluster.world().turns() - turns, 1500U);
  EXPECT_EQ(cluster.world().disk(0).counts().writes, writes);
}

TEST(Liveness, KilledFollowerIsDownAtOnceAndFencedAfterItsLease) {
  Cluster cluster({});
  cluster.form(3);
  const Machine victim = cluster.followers().front();
  cluster.world().kill(victim);
  EXPECT_TRUE(await_seen(cluster, victim, Presence::down, 10ms));
  EXPECT_FALSE(await_seen(cluster, victim, Presence::fenced, 2s));
  EXPECT_TRUE(await_seen(cluster, victim, Presence::fenced, 2s));
}

TEST(Liveness, KilledLeaderIsReplacedInOneElectionAndDownAtOnce) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    const std::size_t size = seed % 2 == 0 ? 3 : 5;
    Cluster cluster({.seed = seed, .machines = size});
    cluster.form(size);
    const Machine victim = *cluster.leader();
    const auto term = cluster.status(victim).term;
    cluster.world().kill(victim);
    ASSERT_TRUE(await_seen(cluster, victim, Presence::down, 40ms));
    EXPECT_EQ(cluster.status(*cluster.leader()).term, term + 1);
  }
}

TEST(Liveness, FrozenLeaderIsReplacedBeforeTheOthersLeasesRunOut) {
  Cluster cluster({});
  cluster.form(3);
  const Machine victim = *cluster.leader();
  const Machine witness = cluster.followers().front();
  const auto up_since = cluster.member(victim).up_since;
  cluster.world().pause(victim);
  EXPECT_TRUE(await_seen(cluster, victim, Presence::down, 1500ms));
  EXPECT_FALSE(cluster.world().run_until([&] { return !cluster.serves(witness); }, 5s));
  EXPECT_EQ(cluster.member(victim).presence, Presence::fenced);

  cluster.world().resume(victim);
  EXPECT_TRUE(await_all_serving(cluster, 2s));
  EXPECT_GT(cluster.member(victim).up_since, up_since);
}

TEST(Liveness, CutOffLeaderLosesItsLeaseAndReturnsThoughItsConnectionsStayStalled) {
  Cluster cluster({});
  cluster.form(3);
  const Machine victim = *cluster.leader();
  cluster.world().isolate(victim);
  EXPECT_TRUE(await_seen(cluster, victim, Presence::down, 1500ms));
  EXPECT_TRUE(await_seen(cluster, victim, Presence::fenced, 4s));
  const ClusterStatus status = cluster.status(victim);
  EXPECT_FALSE(status.has_lease || status.has_majority);
  EXPECT_EQ(status.waiting_for.size(), 2U);
  EXPECT_TRUE(cluster.shard(*cluster.leader()).relinked.contains(cluster.id(victim)));

  const auto term = cluster.status(*cluster.leader()).term;
  cluster.world().heal_all(fakes::Healing::stall);
  EXPECT_TRUE(await_all_serving(cluster, 3s));
  EXPECT_EQ(cluster.status(victim).term, term);
}

TEST(Liveness, RestartedNodeServesAtOnceInItsNewIncarnation) {
  Cluster cluster({});
  cluster.form(3);
  const Machine victim = cluster.followers().front();
  cluster.world().kill(victim);
  cluster.world().run_for(700ms);
  cluster.start(victim);
  EXPECT_TRUE(await_all_serving(cluster, 20ms));
  EXPECT_EQ(cluster.member(victim).incarnation, Incarnation{2});
}

TEST(Liveness, NodeWithABrokenLinkCannotDeposeAHealthyLeader) {
  Cluster cluster({});
  cluster.form(3);
  const Machine leader = *cluster.leader();
  const Machine flaky = cluster.followers().front();
  const auto term = cluster.status(leader).term;
  for (int i = 0; i < 10; ++i) {
    cluster.world().break_links(flaky, leader);
    cluster.world().run_for(70ms);
  }
  cluster.world().partition(flaky, leader);
  cluster.world().break_links(flaky, leader);
  cluster.world().run_for(5s);
  EXPECT_EQ(cluster.member(flaky).presence, Presence::fenced);
  cluster.world().heal_all();
  EXPECT_TRUE(await_all_serving(cluster, 3s));
  EXPECT_EQ(cluster.leader(), leader);
  EXPECT_EQ(cluster.status(leader).term, term);
}

TEST(Liveness, LeaderThatGoesDeafTakesNoFollowerDownWithIt) {
  Cluster cluster({});
  cluster.form(3);
  const Machine deaf = *cluster.leader();
  const auto followers = cluster.followers();
  const auto up_since = cluster.member(followers[0]).up_since;
  for (const Machine follower : followers) {
    cluster.world().block(follower, deaf);
    cluster.world().run_for(400ms);
  }
  EXPECT_TRUE(await_seen(cluster, deaf, Presence::fenced, 8s));
  EXPECT_EQ(cluster.member(followers[0]).up_since, up_since);
}

TEST(Liveness, CutLinkBetweenFollowersKeepsOneEndDownUntilItHeals) {
  Cluster cluster({});
  cluster.form(3);
  const auto ends = cluster.followers();
  cluster.world().block(ends[0], ends[1]);
  EXPECT_FALSE(cluster.world().run_until([&] { return !cluster.all_running_serve(); }, 3s));
  cluster.world().run_for(6s);
  EXPECT_NE(cluster.serves(ends[0]), cluster.serves(ends[1]));

  const auto index = cluster.shard(ends[0]).index;
  cluster.world().run_for(10s);
  EXPECT_EQ(cluster.shard(ends[0]).index, index) << "it flapped";
  cluster.world().heal_all();
  EXPECT_TRUE(await_all_serving(cluster, 5s));
}

TEST(Liveness, BusyShardIsLeftAloneButAStuckOneTakesItsNodeDown) {
  Cluster cluster({});
  cluster.form(3);
  const Machine victim = *cluster.leader();
  cluster.world().pause(victim, ShardIndex{1});
  EXPECT_FALSE(cluster.world().run_until([&] { return !cluster.all_running_serve(); }, 9s));
  EXPECT_TRUE(await_seen(cluster, victim, Presence::fenced, 7s));
  cluster.world().resume(victim);
  EXPECT_TRUE(await_all_serving(cluster, 100ms));
}

TEST(Liveness, SlowDisksDoNotLookLikeDeath) {
  Cluster cluster({});
  cluster.form(3);
  for (Machine machine = 0; machine < 3; ++machine) {
    cluster.world().set_disk_latency(machine, {4s, 5s});
  }
  cluster.ask(1, place_on(cluster.replica(1), LogId{7}, 1));
  EXPECT_FALSE(cluster.world().run_until([&] { return !cluster.all_running_serve(); }, 6s));
  EXPECT_EQ(cluster.shard(1).version_of(LogId{7}), 1U);

  const Machine leader = *cluster.leader();
  cluster.world().kill(leader);
  EXPECT_TRUE(await_seen(cluster, leader, Presence::down, 40s));
}

TEST(Liveness, WholeClusterStartGivesALateNodeAGrace) {
  Cluster cluster({});
  cluster.form(3);
  for (Machine machine = 0; machine < 3; ++machine) cluster.world().cut_power(machine);
  cluster.start(2);
  cluster.world().run_for(2s);
  EXPECT_EQ(cluster.status(2).waiting_for.size(), 2U);
  cluster.start(1);
  EXPECT_TRUE(await_all_serving(cluster, 500ms));
  EXPECT_FALSE(await_seen(cluster, 0, Presence::down, 1s));
  EXPECT_TRUE(await_seen(cluster, 0, Presence::down, 1s));
}

TEST(Liveness, NodeWhoseDiskFailsReportsItAndFallsSilent) {
  Cluster cluster({});
  cluster.form(3);
  const Machine victim = *cluster.leader();
  cluster.world().disk(victim).fail_syncs(true);
  cluster.ask(victim, place_on(cluster.replica(victim), LogId{7}, 1));
  EXPECT_TRUE(await_seen(cluster, victim, Presence::down, 2s));
  ASSERT_TRUE(cluster.disk_failure(victim));
  EXPECT_NE(cluster.disk_failure(victim)->message.find("controller/journal"), std::string::npos);
  cluster.stop(victim);
}

}  // namespace
}  // namespace warren::controller
