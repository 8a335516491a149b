#include "simulation/story.h"

namespace warren::sim {
namespace {

class Definitions : public Story {
 protected:
  bool is_everywhere(const std::string& queue) {
    return cluster.count_shards_with(queue).second == 0;
  }
  bool is_nowhere(const std::string& queue) { return cluster.count_shards_with(queue).first == 0; }
};

TEST_F(Definitions, AChangeWaitsUntilANodeThatIsCutOffHasStoppedServing) {
  world.isolate(2);
  ASSERT_TRUE(cluster.serves(2));
  cluster.declare(0, "orders");
  EXPECT_FALSE(cluster.serves(2));

  world.heal_all(fakes::Healing::stall);
  ASSERT_TRUE(eventually([&] { return cluster.serves(2); }));
  EXPECT_TRUE(is_everywhere("orders"));
}

TEST_F(Definitions, AShardSubscribesAgainThoughTheRequestForThatIsLostToo) {
  // A new link drops whatever was to go out on the one before it.
  world.call(0, {}, [&] {
    cluster.shard(0).on_link_up(cluster.replica(2).node);
    cluster.shard(0).on_link_up(cluster.replica(2).node);
  });
  cluster.declare(0, "orders");
  EXPECT_TRUE(cluster.serves(2));
  EXPECT_TRUE(is_everywhere("orders"));
}

TEST(Boot, AShardAdmitsClientsAsSoonAsItHasTheDefinitions) {
  Cluster cluster({.nodes = 1, .shard_count = 1});
  EXPECT_TRUE(cluster.world().run_until([&] { return cluster.admits(0, {}); }, 10ms));
}

TEST_F(Definitions, QueuesFailOverWithoutWaitingForTheDefinitions) {
  const QueueId orders = declare_mirrored(0);
  ASSERT_EQ(cluster.primary(definitions_log), 0U);
  Client& producer = connect(1);
  world.kill(0);
  producer.publish(orders);
  EXPECT_TRUE(eventually([&] { return producer.confirmed() == 1; }, 200ms));
}

TEST_F(Definitions, ARequestIsCarriedOutOnceThroughAFailover) {
  std::optional<registry::Outcome> outcome;
  const std::uint64_t count_before = cluster.stored(1, definitions_log)->live().count();
  world.call(1, {}, [&] {
    cluster.shard(1).registry().submit(definitions::AddUser{{.name = "carol"}},
                                       [&](auto given) { outcome = std::move(given); });
  });
  ASSERT_TRUE(eventually([&] {
    return cluster.stored(1, definitions_log)->live().count() > count_before &&
           cluster.stored(2, definitions_log)->live().count() > count_before;
  }));
  fail_over(definitions_log);

  ASSERT_TRUE(eventually([&] { return outcome.has_value(); }));
  EXPECT_TRUE(*outcome);
  EXPECT_FALSE(cluster.submit(1, definitions::AddUser{{.name = "carol"}}));
}

TEST_F(Definitions, OnlyDurableQueuesOutliveAPowerCut) {
  cluster.declare(1, "transient", {}, false);
  cluster.declare(1, "durable");
  for (Machine machine = 0; machine < 3; ++machine) world.cut_power(machine);
  cluster.start_stopped();

  ASSERT_TRUE(eventually([&] { return cluster.all_running_serve(); }));
  EXPECT_TRUE(is_everywhere("durable"));
  EXPECT_TRUE(is_nowhere("transient"));
}

TEST_F(Definitions, ExclusiveAndUnmirroredTransientQueuesEndWithTheirNode) {
  cluster.set_policy("^mirrored", {{"ha-mode", "all"}});
  cluster.declare(2, "mirrored", {}, false);
  cluster.declare(2, "transient", {}, false);
  ASSERT_TRUE(cluster.submit(2, definitions::DeclareQueue{.vhost = "/",
                                                          .name = "exclusive",
                                                          .exclusive = true,
                                                          .caller = {cluster.replica(2), 1}}));
  world.kill(2);

  EXPECT_TRUE(eventually([&] { return is_nowhere("transient") && is_nowhere("exclusive"); }));
  EXPECT_TRUE(is_everywhere("mirrored"));
}

TEST_F(Definitions, ANodeThatWasAwayDeletesTheDataOfADeletedQueue) {
  const QueueId orders = declare_mirrored(0);
  Client& client = connect(0);
  for (int batch = 0; batch < 50; ++batch) send(client, orders, {.count = 100, .body_bytes = 1000});
  world.kill(2);
  const std::uint64_t full_bytes = world.disk(2).bytes_used();
  EXPECT_EQ(client.ask(orders, queue::Question::remove).ready, 5000U);

  cluster.start(2);
  world.run_for(30s);
  EXPECT_LT(world.disk(2).bytes_used(), full_bytes / 2);
}

TEST_F(Definitions, ThePlacementOfADeletedQueueIsForgotten) {
  const QueueId orders = declare_mirrored(1);
  fail_over(orders);
  connect(0).ask(orders, queue::Question::remove);
  EXPECT_TRUE(eventually([&] { return !cluster.shard(2).view().placements().contains(orders); }));
}

}  // namespace
}  // namespace warren::sim
