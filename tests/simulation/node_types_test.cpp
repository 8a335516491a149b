#include "replication/placement_rules.h"
#include "simulation/story.h"

namespace warren::sim {
namespace {

using controller::NodeType;

class RamNodes : public Story {
 protected:
  RamNodes() : Story({.types = {NodeType::ram, NodeType::ram}}) {}

  static definitions::Request exchange(const std::string& name, bool durable) {
    return definitions::DeclareExchange{.vhost = "/", .name = name, .durable = durable};
  }
  bool has_exchange(Machine machine, const std::string& name) {
    return cluster.shard(machine).registry().catalog().exchange("/", name) != nullptr;
  }
  bool disk_mentions(Machine machine, const std::string& text) {
    const std::vector<std::string> paths = world.disk(machine).paths();
    return std::any_of(paths.begin(), paths.end(), [&](const std::string& path) {
      return io::read_file(world.disk(machine), path)->find(text) != std::string::npos;
    });
  }
};

TEST_F(RamNodes, StoreNoDefinitions) {
  for (int i = 0; i < 500; ++i)
    ASSERT_TRUE(cluster.submit(1, exchange("secret-" + std::to_string(i), true)));
  cluster.stop(1);
  EXPECT_TRUE(disk_mentions(0, "secret-"));
  EXPECT_FALSE(disk_mentions(1, "secret-"));

  cluster.start(1);
  ASSERT_TRUE(eventually([&] { return cluster.serves(1); }));
  EXPECT_TRUE(has_exchange(1, "secret-499"));
}

TEST_F(RamNodes, GoOnWithoutTheDiscNodeButRefuseDurableChanges) {
  const QueueId orders = declare_mirrored(0);
  ASSERT_TRUE(cluster.submit(1, exchange("old", true)));
  fail_over(orders);
  Client& client = connect(1);
  send(client, orders);

  EXPECT_EQ(cluster.submit(1, exchange("new", true)).error().text, registry::no_disc_node().text);
  EXPECT_TRUE(cluster.submit(1, exchange("old", true)));
  EXPECT_TRUE(cluster.submit(1, exchange("transient", false)));
  EXPECT_EQ(client.ask(orders, queue::Question::remove).outcome, queue::Outcome::undeletable);
  send(client, orders);
  EXPECT_EQ(drain(2, orders), serials(0, 2));

  cluster.start(0);
  ASSERT_TRUE(eventually([&] { return cluster.view().is_running(cluster.replica(0)); }));
  EXPECT_TRUE(cluster.submit(1, exchange("new", true)));
  EXPECT_TRUE(has_exchange(0, "transient"));
}

TEST_F(RamNodes, NeverSeeADurableChangeBeforeItIsOnADisk) {
  const std::uint64_t count_before = cluster.stored(1, definitions_log)->live().count();
  world.set_disk_latency(0, {500ms, 500ms});
  world.call(0, {}, [&] { cluster.shard(0).registry().submit(exchange("slow", true), {}); });
  world.run_for(400ms);
  EXPECT_EQ(cluster.stored(1, definitions_log)->live().count(), count_before);
  EXPECT_TRUE(eventually([&] { return has_exchange(1, "slow"); }));
}

TEST_F(RamNodes, ThatStoppedLastWaitForTheDiscNode) {
  const QueueId orders = cluster.declare(2, "orders");
  send(connect(2), orders);
  for (Machine machine = 0; machine < 3; ++machine) cluster.stop(machine);

  cluster.start(2);
  cluster.start(1);
  world.run_for(30s);
  EXPECT_FALSE(cluster.serves(1) || cluster.serves(2));
  cluster.start(0);
  EXPECT_EQ(drain(1, orders), serials(0, 1));
}

class Witness : public Story {
 protected:
  Witness() : Story({.types = {NodeType::disc, NodeType::witness}}) {}
};

TEST_F(Witness, HoldsNothingButLetsOneOfTwoNodesTakeOver) {
  const QueueId orders = declare_mirrored(0);
  send(connect(0), orders);
  EXPECT_TRUE(cluster.has_copies(orders, 2));
  EXPECT_FALSE(cluster.serves(2));

  fail_over(orders);
  EXPECT_EQ(drain(1, orders), serials(0, 1));
}

}  // namespace
}  // namespace warren::sim
