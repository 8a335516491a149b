#include "simulation/story.h"

namespace warren::sim {
namespace {

using replication::Instruction;

class HandOver : public Story {
 protected:
  void instruct(QueueId queue, Instruction instruction) {
    world.call(1, {}, [&] { cluster.shard(1).instruct(queue, instruction); });
  }

  static std::size_t count_redelivered(const Client& client) {
    const auto& all = client.received();
    return std::count_if(all.begin(), all.end(), [](const auto& one) { return one.redelivered; });
  }

  // Node 1 is a mirror that never got the first ten messages, and has the eleventh.
  QueueId declare_with_unsynchronised_mirror(const std::string& promotion_key) {
    const QueueId orders = cluster.declare(0, "orders");
    send(connect(0), orders, {.count = 10});
    cluster.set_policy("", {{"ha-mode", "nodes"},
                            {"ha-params", amqp::Value::array({Cluster::name(0), Cluster::name(1)})},
                            {"ha-sync-mode", "manual"},
                            {promotion_key, "always"}});
    world.run_for(100ms);
    send(connect(0), orders);
    world.run_for(100ms);
    return orders;
  }
};

TEST_F(HandOver, AMovedQueueMarksNothingAsRedelivered) {
  ledger.expect_only_pauses();
  const QueueId orders = declare_mirrored(0);
  Client& client = connect(0);
  send(client, orders, {.count = 20});
  client.consume(orders, 5);
  receive(client, 5);

  instruct(orders, {Instruction::Kind::move, cluster.replica(2).node});
  ASSERT_TRUE(eventually([&] { return cluster.primary(orders) == 2; }));
  client.set_prefetch(20);
  receive(client, 20);
  EXPECT_EQ(client.received_serials(), serials(0, 20));
  EXPECT_EQ(count_redelivered(client), 0U);
}

TEST_F(HandOver, ACleanStopMarksJustWhatWasHandedOut) {
  const QueueId orders = declare_mirrored(0);
  Client& leaving = connect(0);
  send(leaving, orders, {.count = 20});
  leaving.consume(orders, 3);
  receive(leaving, 3);
  cluster.stop(0);

  Client& client = connect(1);
  client.consume(orders, 20);
  receive(client, 20);
  EXPECT_EQ(count_redelivered(client), 3U);
}

TEST_F(HandOver, ABacklogThatNobodyReadIsNotMarkedAfterACrash) {
  const QueueId orders = declare_mirrored(0);
  send(connect(0), orders, {.count = 20});
  fail_over(orders);

  Client& client = connect(1);
  client.consume(orders, 20);
  receive(client, 20);
  EXPECT_EQ(count_redelivered(client), 0U);
}

TEST_F(HandOver, SyncCopiesWhatManualModeLeftOut) {
  const QueueId orders = declare_with_unsynchronised_mirror("ha-promote-on-failure");
  EXPECT_EQ(connect(2).ask(orders, queue::Question::count).uncopied, 10U);
  instruct(orders, {Instruction::Kind::sync});
  ASSERT_TRUE(eventually([&] { return cluster.has_copies(orders, 2); }));
  fail_over(orders);
  EXPECT_EQ(drain(1, orders), serials(0, 11));
}

TEST_F(HandOver, PromoteOnFailureTradesTheBacklogForService) {
  const QueueId orders = declare_with_unsynchronised_mirror("ha-promote-on-failure");
  fail_over(orders);
  EXPECT_EQ(drain(2, orders), serials(10, 1));
}

TEST_F(HandOver, PromoteOnFailureDoesNotCoverACleanStop) {
  const QueueId orders = declare_with_unsynchronised_mirror("ha-promote-on-failure");
  cluster.stop(0);
  world.run_for(10s);
  cluster.start(0);
  EXPECT_EQ(drain(0, orders), serials(0, 11));
}

TEST_F(HandOver, PromoteOnShutdownDoes) {
  const QueueId orders = declare_with_unsynchronised_mirror("ha-promote-on-shutdown");
  cluster.stop(0);
  EXPECT_EQ(drain(2, orders), serials(10, 1));
}

TEST_F(HandOver, TheFewestPrimariesLocatorEvensOutNewQueues) {
  cluster.declare(0, "first");
  cluster.declare(0, "second");
  cluster.set_policy("", {{"queue-master-locator", "min-masters"}});
  std::vector<int> primaries{2, 0, 0};
  for (int i = 0; i < 7; ++i) ++primaries[cluster.primary(cluster.declare(0, std::to_string(i)))];
  EXPECT_EQ(primaries, (std::vector<int>{3, 3, 3}));
}

TEST_F(HandOver, BodiesAreMeasuredFromDiskAfterAFailover) {
  const QueueId orders = declare_mirrored(0);
  Client& client = connect(1);
  for (int batch = 0; batch < 20; ++batch) send(client, orders, {.count = 10, .body_bytes = 1000});
  client.consume(orders, 3);
  receive(client, 3);
  fail_over(orders);

  const queue::Answer answer = client.ask(orders, queue::Question::measure);
  EXPECT_EQ(answer.ready_body_bytes, 197'000U);
  EXPECT_EQ(answer.unacked_body_bytes, 3'000U);
}

using CleanStop = Story;

TEST_F(CleanStop, WaitsForNoTimer) {
  send(connect(0), declare_mirrored(0));
  for (Machine machine = 0; machine < 3; ++machine) {
    const Instant began = world.now();
    cluster.stop(machine);
    EXPECT_LT(world.now() - began, 50ms);
    world.run_for(300ms);
  }
}

}  // namespace
}  // namespace warren::sim
