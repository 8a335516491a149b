#include "simulation/story.h"

namespace warren::sim {
namespace {

using HungDisk = Story;

TEST_F(HungDisk, APrimaryGivesUpItsQueueAndLosesNothing) {
  const QueueId orders = declare_mirrored(0);
  Client& client = connect(1);
  send(client, orders, {.count = 2});
  world.set_disk_hung(0, true);
  send(client, orders, {.count = 2});
  EXPECT_EQ(client.confirmed(), 4U);
  EXPECT_NE(cluster.primary(orders), 0U);
  EXPECT_TRUE(cluster.has_copies(orders, 2));

  world.set_disk_hung(0, false);
  ASSERT_TRUE(eventually([&] { return cluster.has_copies(orders, 3); }));
  EXPECT_EQ(drain(0, orders), serials(0, 4));
}

TEST_F(HungDisk, ItHoldsUpConfirmsAndDeclaresOnlyOnce) {
  const QueueId orders = declare_mirrored(0);
  world.set_disk_hung(2, true);
  cluster.declare(0, "another");
  Client& client = connect(0);
  for (int second = 0; second < 40; ++second) {
    client.publish(orders);
    world.run_for(1s);
    ASSERT_EQ(client.unanswered(), 0U);
  }
  EXPECT_FALSE(cluster.serves(2));
}

TEST_F(HungDisk, NoNodeGivesUpWhenAllHang) {
  const QueueId orders = declare_mirrored(0);
  for (Machine machine = 0; machine < 3; ++machine) world.set_disk_hung(machine, true);
  Client& client = connect(1);
  client.publish(orders);
  world.run_for(60s);
  for (Machine machine = 0; machine < 3; ++machine) world.set_disk_hung(machine, false);

  EXPECT_TRUE(eventually([&] { return client.confirmed() == 1; }));
  EXPECT_TRUE(client.is_connected());
}

using Clocks = Story;

TEST_F(Clocks, ALeapOnTheLeaderEndsNoLeaseEarly) {
  const Machine leader = cluster.machine_of(*cluster.controller(0).status().leader).value();
  const Machine cut_off = cluster.others(leader).front();
  world.isolate(cut_off);
  ASSERT_TRUE(eventually([&] { return !cluster.view().is_up(cluster.replica(cut_off).node); }));
  world.step_clock(leader, 900ms);  // A longer leap would depose it.

  ASSERT_TRUE(eventually([&] { return cluster.view().has_ended(cluster.replica(cut_off)); }));
  EXPECT_FALSE(cluster.serves(cut_off));
}

TEST_F(Clocks, APrimaryWhoseClockStandsStillConfirmsNothingAlone) {
  const QueueId orders = declare_mirrored(0);
  Client& stranded = connect(0);
  cluster.distrust_clocks();
  world.step_clock(0, -1h);
  world.isolate(0);
  ASSERT_TRUE(eventually([&] { return cluster.primary(orders) != 0; }));
  send(connect(1), orders);

  stranded.publish(orders);
  world.run_for(30s);
  ASSERT_TRUE(cluster.serves(0));
  EXPECT_EQ(stranded.unanswered(), 1U);
}

}  // namespace
}  // namespace warren::sim
