#include "simulation/story.h"

namespace warren::sim {
namespace {

using controller::Controller;

class Operator : public Story {
 protected:
  using Story::Story;

  // Runs a controller command on node 0, and waits for it.
  template <class Command>
  void order(Command command) {
    std::optional<Status> outcome;
    world.call(0, control_shard, [&] {
      command(cluster.controller(0), [&](Status given) { outcome = std::move(given); });
    });
    ASSERT_TRUE(eventually([&] { return outcome.has_value(); }));
    ASSERT_TRUE(*outcome) << outcome->error().message;
  }

  void forget(Machine machine) {
    const NodeId node = cluster.replica(machine).node;
    ASSERT_TRUE(eventually([&] { return cluster.view().has_ended(cluster.replica(machine)); }));
    order([&](Controller& controller, Controller::Done done) {
      controller.forget(node, std::move(done));
    });
  }
};

TEST_F(Operator, DrainingMovesThePrimariesAndKeepsNewOnesAway) {
  const QueueId orders = declare_mirrored(2);
  send(connect(1), orders, {.count = 5});
  const NodeId node = cluster.replica(2).node;
  order([&](Controller& controller, Controller::Done done) {
    controller.set_drained(node, true, std::move(done));
  });

  EXPECT_TRUE(
      eventually([&] { return cluster.primary(orders) != 2 && cluster.has_copies(orders, 3); }));
  EXPECT_NE(cluster.primary(cluster.declare(2, "new")), 2U);
  EXPECT_EQ(drain(1, orders), serials(0, 5));
}

TEST_F(Operator, ForgettingANodeDeletesTheQueuesThatOnlyItHeld) {
  cluster.declare(2, "orphan");
  cluster.stop(2);
  forget(2);
  EXPECT_TRUE(eventually([&] { return cluster.count_shards_with("orphan").first == 0; }));
}

TEST_F(Operator, ForgettingTheOnlyInSyncNodePromotesAnOlderCopy) {
  cluster.set_policy("", {{"ha-mode", "nodes"},
                          {"ha-params", amqp::Value::array({Cluster::name(1), Cluster::name(2)})}});
  const QueueId orders = cluster.declare(2, "orders");
  send(connect(0), orders, {.count = 3});
  cluster.stop(1);
  send(connect(0), orders, {.count = 2});
  cluster.stop(2);
  cluster.start(1);
  forget(2);

  ASSERT_TRUE(eventually([&] { return cluster.has_copies(orders, 1); }));
  Client& client = connect(0);
  client.consume(orders, 10);
  receive(client, 3);
  EXPECT_TRUE(client.received().front().redelivered);
  EXPECT_EQ(client.ask(orders, queue::Question::count).ready, 0U);
}

class TwoNodes : public Operator {
 protected:
  TwoNodes() : Operator({.nodes = 2}) {}
};

TEST_F(TwoNodes, TheSurvivorWaitsUntilItIsForcedAndThenLosesNothing) {
  const QueueId orders = declare_mirrored(1);
  send(connect(0), orders, {.count = 2});
  send(connect(0), orders, {.count = 2, .persistent = false});
  world.cut_power(1);
  world.run_for(30s);
  ASSERT_FALSE(cluster.serves(0));

  world.call(0, control_shard, [&] { ASSERT_TRUE(cluster.controller(0).force_boot()); });
  ASSERT_TRUE(eventually([&] { return cluster.serves(0); }, 500ms));
  send(connect(0), orders);

  cluster.start(1);
  ASSERT_TRUE(eventually([&] { return cluster.has_copies(orders, 2); }));
  cluster.stop(0);
  EXPECT_EQ(drain(1, orders), serials(0, 5));
}

TEST_F(TwoNodes, AQueueOnTheAbsentNodeComesBackWholeAfterAForcedBoot) {
  const QueueId orders = cluster.declare(1, "orders");
  cluster.stop(0);
  world.kill(1);
  cluster.start(1);
  ASSERT_TRUE(eventually([&] { return cluster.serves(1); }));
  send(connect(1), orders, {.count = 3});
  cluster.stop(1);

  ASSERT_TRUE(Controller::force_next_boot(world.disk(0), 1));
  cluster.start(0);
  ASSERT_TRUE(eventually([&] { return cluster.serves(0); }));
  EXPECT_EQ(connect(0).ask(orders, queue::Question::count).outcome, queue::Outcome::down);

  cluster.start(1);
  ASSERT_TRUE(eventually([&] { return cluster.serves(1); }));
  send(connect(1), orders);
  EXPECT_EQ(drain(0, orders), serials(0, 4));
}

}  // namespace
}  // namespace warren::sim
