#include <gtest/gtest.h>

#include "controller/cluster.h"

namespace warren::controller {
namespace {

bool await_service(Cluster& cluster, Machine machine, Duration limit) {
  return cluster.world().run_until([&] { return cluster.serves(machine); }, limit);
}

TEST(ForcedBoot, SurvivorOfTwoTakesOverWithoutARestart) {
  Cluster cluster({.machines = 2});
  cluster.form(2);
  const LogId shared{1}, stale_here{2}, only_there{3};
  cluster.place(definitions_log, {0, 1});
  cluster.place(shared, {0, 1});
  cluster.place(stale_here, {0}, {1});
  cluster.place(only_there, {0});
  const Replica survivor = cluster.replica(1);
  cluster.world().cut_power(0);
  cluster.world().run_for(4s);
  ASSERT_FALSE(cluster.serves(1));

  ASSERT_TRUE(cluster.force_boot(1));
  ASSERT_TRUE(await_service(cluster, 1, 20ms));
  const ShardSpy& view = cluster.shard(1);
  EXPECT_EQ(view.generation >> 20, 1U);
  EXPECT_EQ(view.member(cluster.id(0))->presence, Presence::fenced);
  EXPECT_EQ(view.definition_holders, std::vector{survivor.node});
  EXPECT_EQ(view.placements.at(definitions_log).in_sync, std::vector{survivor});
  EXPECT_EQ(view.placements.at(stale_here).in_sync, std::vector{Replica{survivor.node}});
  EXPECT_EQ(view.placements.at(stale_here).stale, std::vector{cluster.id(0)});
  EXPECT_EQ(view.version_of(shared), 1U);
  EXPECT_EQ(view.version_of(only_there), 1U);
}

TEST(ForcedBoot, SoleVoterOfTheOldGenerationYieldsBeforeItServes) {
  Cluster cluster({.machines = 2});
  cluster.form(2);
  cluster.place(definitions_log, {0, 1});
  cluster.stop(0);
  cluster.place(LogId{1}, {1});
  cluster.stop(1);
  ASSERT_TRUE(cluster.force_boot(0));
  cluster.start(0);
  ASSERT_TRUE(await_service(cluster, 0, 20ms));

  const NodeId id = cluster.id(1);
  cluster.start(1);
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.shard(1).has_lease(); }, 1s));
  EXPECT_EQ(cluster.shard(1).generation, cluster.shard(0).generation);
  EXPECT_EQ(cluster.id(1), id);
  EXPECT_EQ(cluster.shard(1).version_of(LogId{1}), 0U);
  EXPECT_EQ(cluster.status(1).voters.size(), 2U);
}

TEST(ForcedBoot, SilentPeerDelaysASoleVoterOnlyBriefly) {
  Cluster cluster({.machines = 2});
  cluster.form(2);
  cluster.stop(0);
  cluster.stop(1);
  cluster.world().isolate(0);
  cluster.start(1);
  EXPECT_FALSE(await_service(cluster, 1, 1400ms));
  EXPECT_TRUE(await_service(cluster, 1, 400ms));
}

TEST(ForcedBoot, OfTwoRivalsOneYieldsWhenTheyMeet) {
  Cluster cluster({.machines = 2});
  cluster.form(2);
  cluster.place(definitions_log, {0, 1});
  cluster.world().partition(0, 1);
  cluster.world().run_for(4s);
  ASSERT_TRUE(cluster.force_boot(0));
  ASSERT_TRUE(cluster.force_boot(1));
  cluster.world().run_for(1s);
  const std::uint32_t newer = std::max(cluster.shard(0).generation, cluster.shard(1).generation);
  ASSERT_TRUE(cluster.shard(0).has_lease() && cluster.shard(1).has_lease());

  cluster.world().heal_all(fakes::Healing::stall);
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.all_running_serve(); }, 4s));
  EXPECT_EQ(cluster.status(0).generation, newer);
  EXPECT_EQ(cluster.status(1).generation, newer);
}

TEST(ForcedBoot, NobodyYieldsToAGenerationThatIsNotOnDisk) {
  Cluster cluster({.machines = 2});
  cluster.form(2);
  const Replica other = cluster.replica(1);
  cluster.world().set_disk_latency(0, {2s, 2s});
  ASSERT_TRUE(cluster.force_boot(0));
  cluster.world().run_for(1s);
  EXPECT_EQ(cluster.replica(1), other);
  EXPECT_EQ(cluster.shard(0).generation, 0U);
}

TEST(ForcedBoot, NodeForgottenOfflineIsToldSo) {
  Cluster cluster({.machines = 2});
  cluster.form(2);
  cluster.stop(0);
  cluster.stop(1);
  ASSERT_TRUE(cluster.force_boot(0, cluster.id(1)));
  cluster.start_stopped();
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.knows_it_is_forgotten(1); }, 1s));
  ASSERT_TRUE(await_service(cluster, 0, 1s));
  EXPECT_EQ(cluster.status(0).members.size(), 1U);
}

TEST(ForcedBoot, NeedsANodeWithTheDefinitions) {
  Cluster cluster({.machines = 4});
  cluster.form(2);
  cluster.join(2, 0, NodeType::ram);
  cluster.join(3, 0, NodeType::witness);
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.all_running_serve(); }));
  EXPECT_EQ(error_of(cluster.force_boot(1)),
            "this node has not received the definitions yet; choose another disc node");
  EXPECT_EQ(error_of(cluster.force_boot(2)),
            "rabbit@2 is a RAM node and stores no definitions; choose a disc node");
  EXPECT_EQ(error_of(cluster.force_boot(3)),
            "rabbit@3 is a witness and stores no definitions; choose a disc node");
}

}  // namespace
}  // namespace warren::controller
