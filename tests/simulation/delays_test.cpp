#include <algorithm>

#include "simulation/story.h"

namespace warren::sim {
namespace {

// A delayed exchange, whose index has room for a few entries, in front of one queue.
class DelayedExchange : public Story {
 protected:
  DelayedExchange() : Story({.queue_memory_bytes = 4 << 10}) {}

  void SetUp() override {
    orders = declare_mirrored(1);
    ASSERT_TRUE(cluster.submit(
        0, definitions::DeclareExchange{.vhost = "/",
                                        .name = "later",
                                        .type = "x-delayed-message",
                                        .durable = true,
                                        .arguments = {{"x-delayed-type", "fanout"}}}));
    ASSERT_TRUE(cluster.submit(
        0, definitions::Bind{{.vhost = "/", .source = "later", .destination = "orders"}}));
    waiting =
        cluster.watch(cluster.shard(0).registry().catalog().delay_queue("/", "later")->record);
    ledger.on_dead_letter_source(waiting);
    ledger.on_dead_letter_target(orders);
  }

  Client& connect_to_survivor() {
    return connect(cluster.others(cluster.primary(waiting)).front());
  }

  QueueId orders{};
  QueueId waiting{};
};

TEST_F(DelayedExchange, MessagesComeOutInTheOrderOfTheirDueTimesAfterAFailover) {
  Client& client = connect_to_survivor();
  for (const std::uint64_t delay_ms : {9000, 5000, 5100, 5050, 5000, 20'000}) {
    send(client, waiting, {.body_bytes = 20'000, .ttl_ms = delay_ms});
  }
  client.consume(orders, 10, true);
  fail_over(waiting);

  world.run_for(4s);
  EXPECT_TRUE(client.received().empty());
  world.run_for(10s);
  EXPECT_EQ(client.received_serials(), (std::vector<Serial>{1, 4, 3, 2, 0}));
  receive(client, 6);
}

TEST_F(DelayedExchange, AFailoverWhileMessagesMoveLosesAndRepeatsNone) {
  constexpr std::size_t count = 200;
  Client& client = connect_to_survivor();
  // Each is due before the last, so each needs an entry of its own.
  for (std::uint64_t index = 0; index < count; ++index) {
    client.publish(waiting, {.ttl_ms = 40'000 - 20 * index});
  }
  ASSERT_TRUE(eventually([&] { return client.confirmed() == count; }));
  client.consume(orders, 100, true);

  const IdSet& live = cluster.stored(cluster.primary(waiting), waiting)->live();
  const std::uint8_t first_lane = live.front().first.lane();
  ASSERT_TRUE(eventually([&] { return live.front().first.lane() < first_lane; }, 35s));
  fail_over(waiting);
  EXPECT_TRUE(client.received().empty());

  world.run_for(20s);
  std::vector<Serial> expected = serials(0, count);
  std::reverse(expected.begin(), expected.end());
  EXPECT_EQ(client.received_serials(), expected);
}

}  // namespace
}  // namespace warren::sim
