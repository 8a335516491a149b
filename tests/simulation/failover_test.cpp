#include "replication/placement_rules.h"
#include "simulation/story.h"

namespace warren::sim {
namespace {

using Failover = Story;
using queue::Question;
using queue::Settlement;

TEST_F(Failover, AnIsolatedPrimaryConfirmsNothing) {
  const QueueId orders = declare_mirrored(0);
  Client& producer = connect(0);
  send(producer, orders);

  world.isolate(0);
  producer.publish(orders);
  ASSERT_TRUE(eventually([&] { return cluster.primary(orders) != 0; }, 2s));
  world.run_for(20s);

  EXPECT_EQ(producer.confirmed(), 1U);
  EXPECT_FALSE(producer.is_connected());
  EXPECT_EQ(drain(1, orders), serials(0, 1));
}

TEST_F(Failover, AConfirmWaitsForEveryInSyncDisk) {
  const QueueId orders = declare_mirrored(0);
  Client& producer = connect(0);
  send(producer, orders);

  world.set_disk_latency(2, {500ms, 500ms});
  producer.publish(orders);
  world.run_for(400ms);
  EXPECT_EQ(producer.confirmed(), 1U);
  EXPECT_TRUE(eventually([&] { return producer.confirmed() == 2; }));
}

TEST_F(Failover, APublishWhoseConfirmWasLostIsNotDoubled) {
  const QueueId orders = declare_mirrored(0);
  Client& producer = connect(1);
  send(producer, orders);

  producer.publish(orders, {.count = 3});
  ASSERT_TRUE(eventually([&] {
    return cluster.stored(1, orders)->live().count() == 4 &&
           cluster.stored(2, orders)->live().count() == 4;
  }));
  ASSERT_EQ(producer.confirmed(), 1U);
  fail_over(orders);

  ASSERT_TRUE(eventually([&] { return producer.confirmed() == 4; }));
  EXPECT_EQ(drain(2, orders), serials(0, 4));
}

TEST_F(Failover, ARepeatedPublishGetsItsOriginalRefusal) {
  const QueueId orders =
      declare_mirrored(0, {{"x-max-length", 2}, {"x-overflow", "reject-publish"}});
  Client& producer = connect(1);
  producer.publish(orders, {.count = 3});
  ASSERT_TRUE(eventually([&] {
    return cluster.stored(1, orders)->live().count() == 2 &&
           cluster.stored(2, orders)->live().count() == 2;
  }));
  ASSERT_EQ(producer.confirmed(), 0U);
  fail_over(orders);

  ASSERT_TRUE(eventually([&] { return producer.unanswered() == 0; }));
  EXPECT_EQ(producer.confirmed(), 2U);
  EXPECT_EQ(producer.nacked(), 1U);
}

TEST_F(Failover, ASurvivorKeepsWhatItHoldsAndItsAcksCount) {
  ledger.expect_only_pauses();
  const QueueId orders = declare_mirrored(0);
  send(connect(0), orders, {.count = 6});
  Client& survivor = connect(1);
  survivor.consume(orders, 2);
  receive(survivor, 2);
  Client& victim = connect(0);
  victim.consume(orders, 2);
  receive(victim, 2);

  world.kill(0);
  survivor.settle(Settlement::ack, 1);
  survivor.set_prefetch(10);
  receive(survivor, 6);
  survivor.settle(Settlement::ack);

  EXPECT_EQ(survivor.received_serials(), serials(0, 6));
  EXPECT_TRUE(survivor.received()[2].redelivered);
  const queue::Answer left = survivor.ask(orders, Question::count);
  EXPECT_EQ(left.ready + left.unacked, 0U);
}

class TwoHolders : public Story {
 protected:
  TwoHolders() : Story({.nodes = 5}) {}
};

TEST_F(TwoHolders, OneWhoseNodeWasMarkedDownHasNoClaimAfterAFailover) {
  const QueueId orders = declare_mirrored(0);
  send(connect(0), orders);
  Client& first = connect(1);
  first.consume(orders, 1);
  receive(first, 1);
  world.isolate(1);
  Client& second = connect(2);
  second.consume(orders, 1);
  receive(second, 1);
  world.heal_all();
  ASSERT_TRUE(eventually([&] { return cluster.has_copies(orders, 5); }));
  world.run_for(100ms);

  // So that the first holder attaches to the new primary first.
  world.pause(2, ShardIndex{});
  world.kill(0);
  world.run_for(500ms);
  world.resume(2);
  world.run_for(1s);
  first.close_channel();
  world.run_for(1s);

  EXPECT_EQ(connect(3).ask(orders, queue::Question::count).unacked, 1U);
}

TEST_F(Failover, AReplicaThatMissedAConfirmIsNeverPromoted) {
  cluster.set_policy("", {{"ha-mode", "nodes"},
                          {"ha-params", amqp::Value::array({Cluster::name(0), Cluster::name(1)})}});
  const QueueId orders = cluster.declare(0, "orders");
  world.kill(1);
  send(connect(2), orders);
  world.kill(0);
  cluster.start(1);
  ASSERT_TRUE(eventually([&] { return cluster.serves(1); }));

  EXPECT_EQ(connect(1).ask(orders, Question::count).outcome, queue::Outcome::down);
  Client& producer = connect(2);
  send(producer, orders);
  EXPECT_EQ(producer.nacked(), 1U);
  cluster.start(0);
  ASSERT_TRUE(eventually([&] { return cluster.has_copies(orders, 2); }));
  EXPECT_EQ(drain(1, orders), serials(0, 1));
}

TEST_F(Failover, AReplicaThatHasNotRestartedIsPreferredForItsTransientMessages) {
  const QueueId orders = declare_mirrored(0);
  send(connect(0), orders, {.count = 3, .persistent = false});
  world.kill(0);
  world.kill(1);
  cluster.start_stopped();

  ASSERT_TRUE(eventually([&] { return cluster.has_copies(orders, 3); }));
  EXPECT_EQ(cluster.primary(orders), 2U);
  EXPECT_EQ(drain(0, orders), serials(0, 3));
}

TEST_F(Failover, APowerCutEverywhereKeepsJustThePersistentMessages) {
  const QueueId orders = declare_mirrored(0);
  Client& producer = connect(1);
  send(producer, orders, {.count = 2, .persistent = false});
  send(producer, orders, {.count = 500, .body_bytes = 1000});
  for (Machine machine = 0; machine < 3; ++machine) world.cut_power(machine);
  cluster.start_stopped();

  EXPECT_EQ(drain(2, orders), serials(2, 500));
}

TEST_F(Failover, AQuorumQueueConfirmsNothingOnOneCopy) {
  const QueueId orders = cluster.declare(0, "orders", {{"x-queue-type", "quorum"}});
  cluster.stop(1);
  cluster.stop(2);
  Client& producer = connect(0);
  producer.publish(orders);
  world.run_for(30s);
  ASSERT_TRUE(cluster.serves(0));
  EXPECT_EQ(producer.unanswered(), 1U);

  cluster.start(1);
  EXPECT_TRUE(eventually([&] { return producer.confirmed() == 1; }));
}

TEST_F(Failover, AStalledBackupIsDroppedAndComesBack) {
  const QueueId orders = declare_mirrored(0);
  Client& producer = connect(0);
  send(producer, orders);
  world.set_disk_latency(2, {15s, 15s});
  send(producer, orders);
  EXPECT_FALSE(replication::is_in_sync(cluster.placement(orders), cluster.replica(2).node));

  world.set_disk_latency(2, {1ms, 1ms});
  EXPECT_TRUE(eventually([&] { return cluster.has_copies(orders, 3); }, 60s));
}

TEST_F(Failover, ARejectedMessageOutlivesBothEndsOfItsDeadLettering) {
  const QueueId dead = cluster.declare(2, "dead");
  const QueueId orders =
      declare_mirrored(0, {{"x-dead-letter-exchange", ""}, {"x-dead-letter-routing-key", "dead"}});
  ledger.on_dead_letter_source(orders);
  ledger.on_dead_letter_target(dead);
  cluster.set_policy("^orders", {{"ha-mode", "all"}});
  ASSERT_TRUE(cluster.submit(0, definitions::ClearPolicy{"/", "for "}));
  ASSERT_TRUE(eventually([&] { return cluster.has_copies(dead, 1); }));
  Client& client = connect(1);
  send(client, orders);
  client.consume(orders, 1);
  receive(client, 1);

  world.kill(2);
  client.settle(Settlement::reject);
  world.run_for(10s);
  world.kill(0);
  cluster.start(2);

  ASSERT_TRUE(eventually([&] { return cluster.stored(1, orders)->live().empty(); }, 60s));
  EXPECT_EQ(client.received().size(), 1U);
  EXPECT_EQ(drain(1, dead), serials(0, 1));
}

TEST_F(Failover, TheSingleActiveConsumerStaysActive) {
  const QueueId orders = declare_mirrored(0, {{"x-single-active-consumer", true}});
  Client& active = connect(2);
  active.consume(orders, 10, true);
  send(active, orders);
  Client& standby = connect(1);
  standby.consume(orders, 10, true);
  send(standby, orders);
  receive(active, 2);

  fail_over(orders);
  send(standby, orders);
  receive(active, 3);
  EXPECT_TRUE(standby.received().empty());
}

TEST_F(Failover, DeliveryCountsSurvive) {
  const QueueId orders = cluster.declare(0, "orders", {{"x-queue-type", "quorum"}});
  Client& client = connect(1);
  send(client, orders);
  client.consume(orders, 1);
  receive(client, 1);
  client.close_channel();
  client.ask(orders, Question::count);

  fail_over(orders);
  client.consume(orders, 1);
  receive(client, 2);
  EXPECT_EQ(client.received()[1].times_returned, 1U);
}

}  // namespace
}  // namespace warren::sim
