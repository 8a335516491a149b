#include <gtest/gtest.h>

#include "controller/cluster.h"

namespace warren::controller {
namespace {

using Nodes = std::vector<NodeId>;
using Replicas = std::vector<Replica>;

TEST(Holders, AreTheLastDiscNodesThatWereInSync) {
  Cluster cluster({});
  cluster.form(2);
  cluster.join(2, 0, NodeType::ram);
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.serves(2); }));
  cluster.place(definitions_log, {0, 1, 2});
  EXPECT_EQ(cluster.shard(2).definition_holders, (Nodes{cluster.id(0), cluster.id(1)}));

  cluster.stop(0);
  cluster.stop(1);
  EXPECT_EQ(cluster.shard(2).placements.at(definitions_log).in_sync, Replicas{cluster.replica(2)});
  EXPECT_EQ(cluster.shard(2).definition_holders, Nodes{cluster.id(1)});
  EXPECT_TRUE(cluster.member(1).stopped_cleanly);

  EXPECT_EQ(error_of(cluster.forget(0, 2)),
            "joining and leaving need a running disc node; start rabbit@1");
  const std::string last = "rabbit@1 is the last disc node that holds the definitions";
  EXPECT_EQ(error_of(cluster.forget(1, 2)), last);
  EXPECT_EQ(error_of(cluster.change_type(1, NodeType::ram, 2)), last);
}

TEST(Retyping, TakesAStoppedNodeOutOfTheDefinitions) {
  Cluster cluster({});
  cluster.form(3);
  cluster.place(definitions_log, {0, 1});
  EXPECT_EQ(error_of(cluster.change_type(1, NodeType::ram, 2)),
            "rabbit@1 is a running member of this cluster; stop_app stops it");
  cluster.world().kill(1);
  cluster.world().run_for(5ms);
  ASSERT_TRUE(cluster.change_type(1, NodeType::ram, 2));
  cluster.world().run_for(10ms);
  EXPECT_EQ(cluster.member(1).type, NodeType::ram);
  EXPECT_EQ(cluster.shard(0).definition_holders, Nodes{cluster.id(0)});
  EXPECT_EQ(cluster.shard(0).placements.at(definitions_log).in_sync, Replicas{cluster.replica(0)});
}

TEST(Draining, LastsUntilARestartButNotUntilALapse) {
  Cluster cluster({});
  cluster.form(3);
  ASSERT_TRUE(cluster.await(
      0, [&](Controller& one, auto done) { one.set_drained(cluster.id(2), true, done); }));
  cluster.world().pause(2);
  cluster.world().run_for(5s);
  cluster.world().resume(2);
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.serves(2); }));
  EXPECT_TRUE(cluster.member(2).is_drained);

  cluster.stop(2);
  cluster.start(2);
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.serves(2); }));
  EXPECT_FALSE(cluster.member(2).is_drained);
  EXPECT_FALSE(cluster.member(2).stopped_cleanly);
}

TEST(Forgetting, TakesTheNodeOutOfTheVotersAndEveryPlacement) {
  Cluster cluster({});
  cluster.form(3);
  const LogId shared{1}, with_stale_copy{2}, only_there{3}, stale_there{4};
  cluster.place(shared, {2, 1});
  cluster.place(with_stale_copy, {2}, {1, 0});
  cluster.place(only_there, {2});
  cluster.place(stale_there, {0}, {2});
  cluster.world().kill(2);
  cluster.world().run_for(5ms);
  ASSERT_TRUE(cluster.forget(2, 1));
  cluster.world().run_for(10ms);

  EXPECT_EQ(cluster.status(0).members.size(), 2U);
  EXPECT_EQ(cluster.status(0).voters.size(), 2U);
  const auto placed = [&](LogId log) { return cluster.shard(0).placements.at(log); };
  const Replica gone = cluster.replica(2);
  EXPECT_EQ(placed(shared), (Placement{2, Epoch{1}, gone, {cluster.replica(1)}}));
  EXPECT_EQ(placed(with_stale_copy),
            (Placement{2, Epoch{1}, gone, {{cluster.id(1)}}, {cluster.id(0)}}));
  EXPECT_EQ(placed(only_there), (Placement{1, Epoch{1}, gone, {gone}}));
  EXPECT_EQ(placed(stale_there),
            (Placement{2, Epoch{1}, cluster.replica(0), {cluster.replica(0)}}));
}

TEST(Forgetting, IsToldToTheNodeWhichThenRefusesToStart) {
  Cluster cluster({});
  cluster.form(3);
  cluster.world().isolate(2);
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.others_see(2, Presence::down); }));
  ASSERT_TRUE(cluster.forget(2, 0));
  cluster.world().heal_all(fakes::Healing::reset);
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.knows_it_is_forgotten(2); }, 3s));
  const auto refused = Controller::identify(cluster.world().disk(2), Cluster::name(2), 1);
  EXPECT_NE(error_of(refused).find("has been forgotten"), std::string::npos);
  EXPECT_TRUE(cluster.all_running_serve());
}

TEST(Replacing, WipedVoterComesBackUnderANewId) {
  Cluster cluster({});
  cluster.form(3);
  const NodeId old_id = cluster.id(2);
  cluster.world().kill(2);
  cluster.world().run_for(5ms);
  cluster.join(2, 1);
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.serves(2); }, 1s));
  EXPECT_EQ(cluster.shard(2).member(old_id), nullptr);
  EXPECT_EQ(cluster.status(2).members.size(), 3U);
  EXPECT_EQ(cluster.status(2).voters.size(), 3U);
}

TEST(Replacing, NineNodesOutliveTheirFirstVotersOneByOne) {
  Cluster cluster({.machines = 9});
  cluster.form(9);
  for (Machine machine = 0; machine < 6; ++machine) {
    cluster.world().kill(machine);
    cluster.world().run_for(3500ms);
    ASSERT_TRUE(cluster.all_running_serve()) << machine;
  }
}

}  // namespace
}  // namespace warren::controller
