#include "simulation/story.h"

namespace warren::sim {
namespace {

class CatchUp : public Story {
 protected:
  void fill(Client& producer, QueueId queue, int batches) {
    for (int batch = 0; batch < batches; ++batch)
      send(producer, queue, {.count = 10, .body_bytes = 1000});
  }
};

TEST_F(CatchUp, AReturningReplicaGetsOnlyWhatItMissed) {
  const QueueId orders = declare_mirrored(0);
  Client& producer = connect(0);
  fill(producer, orders, 200);
  world.run_for(1s);
  world.kill(2);
  fill(producer, orders, 5);

  cluster.start(2);
  const std::uint64_t written_before = world.disk(2).counts().bytes_written;
  ASSERT_TRUE(eventually([&] { return cluster.has_copies(orders, 3); }));

  EXPECT_EQ(cluster.stored(2, orders)->live(), cluster.stored(0, orders)->live());
  EXPECT_LT(world.disk(2).counts().bytes_written - written_before, 1'000'000U);
}

TEST_F(CatchUp, AnOldPrimaryDropsTheTailThatOnlyItHad) {
  const QueueId orders = declare_mirrored(0);
  Client& stranded = connect(0);
  send(stranded, orders);
  world.isolate(0);
  stranded.publish(orders, {.count = 2});
  ASSERT_TRUE(eventually([&] { return cluster.primary(orders) != 0; }));
  ASSERT_EQ(cluster.stored(0, orders)->live().count(), 3U);
  send(connect(1), orders);

  world.kill(0);
  world.heal_all(fakes::Healing::reset);
  cluster.start(0);
  ASSERT_TRUE(eventually([&] { return cluster.has_copies(orders, 3); }));
  cluster.stop(1);
  cluster.stop(2);
  EXPECT_EQ(drain(0, orders), (std::vector<Serial>{0, 3}));
}

TEST_F(CatchUp, APolicyCopiesAFullQueueWhileItGoesOnConfirming) {
  const QueueId orders = cluster.declare(0, "orders");
  Client& producer = connect(0);
  fill(producer, orders, 30);
  cluster.mirror_all();
  int batches_meanwhile = 0;
  for (; !cluster.has_copies(orders, 3); ++batches_meanwhile) {
    ASSERT_LT(batches_meanwhile, 10'000);
    send(producer, orders);
  }
  EXPECT_GT(batches_meanwhile, 1);

  fail_over(orders);
  EXPECT_EQ(drain(1, orders), serials(0, producer.confirmed()));
}

TEST_F(CatchUp, ManualSyncWaitsUntilTheBacklogIsConsumed) {
  const QueueId orders = cluster.declare(0, "orders");
  fill(connect(0), orders, 2);
  cluster.set_policy("", {{"ha-mode", "all"}, {"ha-sync-mode", "manual"}});
  world.run_for(30s);
  EXPECT_TRUE(cluster.has_copies(orders, 1));

  drain(0, orders);
  EXPECT_TRUE(eventually([&] { return cluster.has_copies(orders, 3); }));
}

TEST_F(CatchUp, ACopyThatIsNoLongerWantedIsDeletedEvenIfItsNodeWasAway) {
  const QueueId orders = declare_mirrored(0);
  fill(connect(0), orders, 2);
  world.kill(2);
  ASSERT_TRUE(cluster.submit(0, definitions::ClearPolicy{"/", "for "}));
  cluster.start(2);
  ASSERT_TRUE(eventually([&] { return cluster.serves(2); }));

  EXPECT_TRUE(eventually([&] { return !cluster.stored(1, orders) && !cluster.stored(2, orders); }));
  EXPECT_EQ(drain(2, orders), serials(0, 20));
}

TEST_F(CatchUp, ACopyIsMadeAnewElsewhereOnlyAfterALongAbsence) {
  cluster.set_policy("", {{"ha-mode", "exactly"}, {"ha-params", 2}});
  const QueueId orders = cluster.declare(0, "orders");
  fail_over(orders);
  world.run_for(4min);
  EXPECT_TRUE(cluster.has_copies(orders, 1));
  EXPECT_TRUE(eventually([&] { return cluster.has_copies(orders, 2); }, 2min));
}

TEST_F(CatchUp, AQueueMovesToTheNodesThatItsPolicyNames) {
  ledger.expect_only_pauses();
  const QueueId orders = cluster.declare(0, "orders");
  Client& client = connect(0);
  fill(client, orders, 3);
  client.consume(orders, 5);
  cluster.set_policy("",
                     {{"ha-mode", "nodes"}, {"ha-params", amqp::Value::array({Cluster::name(2)})}});

  ASSERT_TRUE(
      eventually([&] { return cluster.primary(orders) == 2 && cluster.has_copies(orders, 1); }));
  client.set_prefetch(100);
  receive(client, 30);
  EXPECT_EQ(client.received_serials(), serials(0, 30));
}

TEST_F(CatchUp, ADamagedPrimaryStepsDownAndIsRepaired) {
  const QueueId orders = declare_mirrored(0);
  fill(connect(0), orders, 100);
  world.run_for(1s);
  bool is_damaged = false;
  for (const std::string& path : world.disk(0).paths()) {
    if (!path.ends_with(".messages")) continue;
    is_damaged = world.disk(0).flip_byte(path, 9'000) || is_damaged;
  }
  ASSERT_TRUE(is_damaged);

  EXPECT_EQ(drain(1, orders), serials(0, 1000));
  EXPECT_NE(cluster.primary(orders), 0U);
  EXPECT_TRUE(eventually([&] { return cluster.has_copies(orders, 3); }));
}

}  // namespace
}  // namespace warren::sim
