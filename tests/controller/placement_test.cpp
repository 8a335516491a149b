#include <gtest/gtest.h>

#include "controller/cluster.h"

namespace warren::controller {
namespace {

constexpr LogId orders{7};

Place place_many(Replica replica, std::uint64_t count, std::uint64_t version) {
  Place place;
  for (std::uint64_t log = 1; log <= count; ++log) {
    place.placements.push_back(place_on(replica, LogId{log}, version).placements.front());
  }
  return place;
}

void put_definitions_on(Cluster& cluster, const std::vector<Replica>& in_sync) {
  cluster.ask(0, Place{{{definitions_log, {2, Epoch{1}, in_sync.front(), in_sync}}}});
  cluster.world().run_for(20ms);
}

TEST(Placements, OnlyTheNextVersionIsTakenAndOnlyOnce) {
  Cluster cluster({});
  cluster.form(3);
  cluster.ask(0, place_on(cluster.replica(0), orders, 2));
  cluster.world().run_for(20ms);
  EXPECT_EQ(cluster.shard(0).version_of(orders), 0U);

  cluster.ask(1, place_on(cluster.replica(1), orders, 1));
  cluster.ask(1, place_on(cluster.replica(2), orders, 1));
  cluster.world().run_for(20ms);
  EXPECT_EQ(cluster.shard(2).placements.at(orders).primary, cluster.replica(1));
}

TEST(Placements, ForgettingSparesTheDefinitions) {
  Cluster cluster({});
  cluster.form(3);
  cluster.ask(1, place_on(cluster.replica(1), orders, 1));
  cluster.ask(1, Forget{{orders, definitions_log}});
  cluster.world().run_for(20ms);
  EXPECT_EQ(cluster.shard(2).version_of(orders), 0U);
  EXPECT_EQ(cluster.shard(2).version_of(definitions_log), 1U);
}

TEST(Placements, RequestMadeWhenTheLeaderLeavesIsNotLost) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    Cluster cluster({.seed = seed});
    cluster.form(3);
    const Machine leader = *cluster.leader();
    const Machine asker = cluster.followers().front();
    cluster.begin_stop(leader);
    ASSERT_TRUE(cluster.world().run_until([&] {
      return cluster.shard(asker).member(cluster.id(leader))->presence == Presence::fenced;
    }));
    cluster.ask(asker, place_on(cluster.replica(asker), orders, 1));
    cluster.world().run_for(25ms);
    EXPECT_EQ(cluster.shard(asker).version_of(orders), 1U) << seed;
  }
}

TEST(Placements, ThousandsShareAFewWrites) {
  Cluster cluster({});
  cluster.form(3);
  const auto syncs = cluster.world().disk(0).counts().syncs;
  cluster.ask(1, place_many(cluster.replica(1), 5000, 1));
  cluster.world().run_for(50ms);
  EXPECT_EQ(cluster.shard(2).placements.size(), 5001U);
  EXPECT_LT(cluster.world().disk(0).counts().syncs - syncs, 10U);
}

TEST(Placements, NodeThatMissedACompactionGetsTheDifference) {
  Cluster cluster({});
  cluster.form(3);
  cluster.ask(0, place_on(cluster.replica(0), LogId{1'000'000}, 1));
  cluster.world().run_for(20ms);
  cluster.world().isolate(2);
  cluster.ask(0, Forget{{LogId{1'000'000}}});
  for (std::uint64_t version = 1; version <= 20; ++version) {
    cluster.ask(0, place_many(cluster.replica(0), 300, version));
    cluster.world().run_for(20ms);
  }
  const auto journal = io::read_file(cluster.world().disk(0), "controller/journal");
  EXPECT_LT(journal->find_last_not_of('\0'), 100'000U);
  cluster.world().heal_all(fakes::Healing::stall);
  cluster.world().run_for(5s);
  EXPECT_EQ(cluster.shard(2).version_of(LogId{300}), 20U);
  EXPECT_EQ(cluster.shard(2).placements, cluster.shard(0).placements);
}

TEST(Definitions, NodeLeavesTheInSyncSetInTheEntryThatFencesIt) {
  Cluster cluster({});
  cluster.form(3);
  put_definitions_on(cluster, {cluster.replica(2), cluster.replica(1)});
  cluster.world().kill(2);
  ASSERT_TRUE(
      cluster.world().run_until([&] { return cluster.shard(0).version_of(definitions_log) > 2; }));
  EXPECT_EQ(cluster.shard(0).member(cluster.id(2))->presence, Presence::fenced);
  EXPECT_EQ(cluster.shard(0).placements.at(definitions_log),
            (Placement{3, Epoch{1}, cluster.replica(2), {cluster.replica(1)}}));
}

TEST(Definitions, InSyncSetIsKeptWholeUntilOneOfItComesUp) {
  Cluster cluster({.machines = 5});
  cluster.form(5);
  const Replica returning = cluster.replica(3);
  put_definitions_on(cluster, {returning, cluster.replica(4)});
  cluster.world().kill(3);
  cluster.world().kill(4);
  cluster.world().run_for(4s);
  EXPECT_EQ(cluster.member(4).presence, Presence::fenced);
  EXPECT_EQ(cluster.shard(0).version_of(definitions_log), 2U);

  cluster.start(3);
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.serves(3); }));
  EXPECT_EQ(cluster.shard(3).placements.at(definitions_log).in_sync, std::vector{returning});
}

}  // namespace
}  // namespace warren::controller
