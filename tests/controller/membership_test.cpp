#include <gtest/gtest.h>

#include "controller/cluster.h"

namespace warren::controller {
namespace {

TEST(Membership, FiveOfSevenVoteAndAllServe) {
  Cluster cluster({.machines = 7});
  cluster.form(7);
  EXPECT_EQ(cluster.status(6).members.size(), 7U);
  EXPECT_EQ(cluster.status(6).voters.size(), 5U);
}

TEST(Membership, NameOfAMemberIsRefused) {
  Cluster cluster({});
  cluster.form(3);
  EXPECT_EQ(error_of(cluster.invite(2, 1)),
            "rabbit@2 is a running member of this cluster; stop_app stops it");
}

TEST(Membership, JoiningNeedsAMajority) {
  Cluster cluster({});
  cluster.form(2);
  cluster.world().kill(1);
  EXPECT_EQ(error_of(cluster.invite(2, 0)), "no majority of the cluster's voters answered in 8 s");
}

TEST(Membership, InterruptedJoinCostsNoMajorityAndCanBeRepeated) {
  Cluster cluster({.machines = 2});
  cluster.form(1);
  ASSERT_TRUE(cluster.invite(1, 0));
  cluster.world().kill(0);
  cluster.start(0);
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.serves(0); }, 10ms));

  cluster.join(1, 0);
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.serves(1); }, 50ms));
  EXPECT_EQ(cluster.status(1).members.size(), 2U);
  EXPECT_EQ(cluster.status(1).voters.size(), 2U);
}

TEST(Membership, NodeOfAnotherClusterIsNotListenedTo) {
  Cluster cluster({.machines = 2});
  cluster.form(1);
  auto invitation = cluster.invite(1, 0);
  invitation->cluster = successor(invitation->cluster);
  ASSERT_TRUE(Controller::accept_invitation(cluster.world().disk(1), *invitation));
  cluster.start(1);
  cluster.world().run_for(3s);
  EXPECT_EQ(cluster.member(1).presence, Presence::fenced);
  EXPECT_EQ(cluster.status(1).waiting_for, std::vector{Cluster::name(0)});
}

TEST(Membership, NodeThatMovesIsFoundAtItsNewAddress) {
  Cluster cluster({});
  cluster.form(2);
  cluster.world().kill(1);
  fakes::FakeDisk& new_disk = cluster.world().disk(2);
  ASSERT_TRUE(new_disk.make_folder("controller"));
  for (const std::string name : {"identity", "journal"}) {
    const auto contents = io::read_file(cluster.world().disk(1), "controller/" + name);
    ASSERT_TRUE(io::replace_file(new_disk, "controller", name, *contents));
  }
  cluster.start(2, 1);
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.serves(2); }, 2s));
  EXPECT_EQ(cluster.member(2).host, fakes::World::host(2));
}

TEST(Membership, NodeThatMissedAJoinFollowsTheNewcomer) {
  Cluster cluster({.machines = 4});
  cluster.form(3);
  cluster.world().kill(2);
  cluster.join(3, 0);
  ASSERT_TRUE(cluster.world().run_until([&] { return cluster.serves(3); }));
  cluster.world().kill(0);
  cluster.start(2);
  EXPECT_TRUE(cluster.world().run_until([&] { return cluster.all_running_serve(); }, 3s));
}

TEST(DataFolder, BelongsToOneName) {
  fakes::FakeDisk disk(1);
  const auto first = Controller::identify(disk, "rabbit@a", 1);
  disk.power_cut();
  EXPECT_EQ(*Controller::identify(disk, "rabbit@a", 2), *first);
  EXPECT_EQ(error_of(Controller::identify(disk, "rabbit@b", 3)),
            "the data folder belongs to node rabbit@a, not to rabbit@b");
  EXPECT_EQ(error_of(Controller::accept_invitation(disk, {{}, NodeId{5}, {{.id = NodeId{5}}}})),
            "the data folder still belongs to node rabbit@a");
}

TEST(DataFolder, ListsTheMembersOfAStoppedNode) {
  Cluster cluster({});
  EXPECT_TRUE(Controller::stored_members(cluster.world().disk(1))->empty());
  cluster.form(3);
  cluster.world().cut_power(1);
  EXPECT_EQ(*Controller::stored_members(cluster.world().disk(1)), cluster.shard(0).members);
}

TEST(DataFolder, MissingFileIsNotMistakenForANewNode) {
  for (const std::string file : {"controller/identity", "controller/journal"}) {
    Cluster cluster({.machines = 1});
    cluster.form(1);
    fakes::World& world = cluster.world();
    world.kill(0);
    ASSERT_TRUE(world.disk(0).remove(file));
    world.start(0, cluster.id(0), 1);
    const auto opened = Controller::open(world.environment(0, control_shard), {Cluster::name(0)});
    EXPECT_NE(error_of(opened).find(file), std::string::npos);
  }
}

TEST(DataFolder, SurvivesAPowerCutAtAnyStepOfTheFirstStart) {
  for (std::uint64_t operations = 0; operations < 24; ++operations) {
    Cluster cluster({.seed = operations, .machines = 1});
    cluster.world().disk(0).fail_power_after(operations);
    cluster.start(0);
    cluster.world().cut_power(0);
    cluster.start(0);
    EXPECT_TRUE(cluster.world().run_until([&] { return cluster.serves(0); }, 1s)) << operations;
  }
}

}  // namespace
}  // namespace warren::controller
