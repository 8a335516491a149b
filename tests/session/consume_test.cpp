#include <set>

#include "base/random.h"
#include "session/broker.h"
#include "session/unacked.h"

namespace warren::session {
namespace {

using namespace amqp;

class Consuming : public Broker {
 protected:
  static std::string consume(std::string_view queue, std::string_view tag, bool no_ack = false) {
    return frame_of(
        BasicConsume{.queue = queue, .consumer_tag = tag, .no_ack = no_ack, .no_wait = true});
  }
  FakeStream& client = connect();
};

TEST_F(Consuming, PrefetchLimitsEachConsumer) {
  fill(q_id, 9);
  EXPECT_EQ(say(client, frame_of(BasicQos{.prefetch_count = 2}) + consume("q", "c")),
            (Texts{"basic.qos_ok", "deliver c 1 1", "deliver c 2 2"}));
  EXPECT_EQ(say(client, frame_of(BasicNack{.delivery_tag = 2, .requeue = true})),
            Texts{"redeliver c 3 2"});
  EXPECT_EQ(say(client, frame_of(BasicAck{0, true})), (Texts{"deliver c 4 3", "deliver c 5 4"}));
}

TEST_F(Consuming, AGlobalPrefetchChangesAtOnceAndIgnoresGets) {
  fill(q_id, 9);
  const auto qos = [](std::uint16_t count) { return frame_of(BasicQos{0, count, true}); };
  EXPECT_EQ(say(client, qos(1) + frame_of(BasicGet{.queue = "q"}) + consume("q", "c")),
            (Texts{"basic.qos_ok", "basic.get_ok 1", "deliver c 2 2"}));
  EXPECT_EQ(say(client, qos(2)), (Texts{"basic.qos_ok", "deliver c 3 3"}));
  EXPECT_EQ(say(client, qos(1) + frame_of(BasicAck{2})), Texts{"basic.qos_ok"});
  EXPECT_EQ(say(client, qos(0)).size(), 7);
}

TEST_F(Consuming, QueuesTakeTurnsUnderAGlobalPrefetch) {
  const QueueId other = registry.add_queue("other");
  fill(q_id, 20);
  fill(other, 20);
  say(client, frame_of(BasicQos{0, 1, true}) + consume("q", "a") + consume("other", "b"));
  for (std::uint64_t tag = 1; tag < 20; ++tag) {
    ASSERT_EQ(say(client, frame_of(BasicAck{tag})).size(), 1);
  }
  EXPECT_NEAR(q.ready.size(), 10, 1);
}

TEST_F(Consuming, AnEmptyQueueDoesNotKeepTheGlobalPrefetchFromAnother) {
  fill(registry.add_queue("brief"), 1);
  fill(q_id, 3);
  say(client, frame_of(BasicQos{0, 1, true}) + consume("brief", "a") + consume("q", "b"));
  for (std::uint64_t tag = 1; tag < 4; ++tag) {
    write(client, frame_of(BasicAck{tag}));
    wait(1ms);
    ASSERT_EQ(read(client).size(), 1);
  }
}

TEST_F(Consuming, OutputIsBoundedAndSharedAmongManyConsumers) {
  std::vector<QueueId> ids;
  for (int number = 0; number < 30; ++number) {
    const std::string name = std::to_string(number);
    ids.push_back(registry.add_queue(name));
    write(client, consume(name, name, true));
  }
  for (const QueueId id : ids) fill(id, 5, 500'000);
  wait(1s);
  const auto fullest = [&] {
    std::size_t most = 0;
    for (const QueueId id : ids) most = std::max(most, gateway.queues[id].ready.size());
    return most;
  };
  for (int round = 0; fullest() == 5; ++round) {
    ASSERT_LT(round, 20);
    ASSERT_LT(client.output.size(), 9 << 20);
    for (const QueueId id : ids) ASSERT_FALSE(gateway.queues[id].ready.empty());
    client.output.clear();
    client.handler->on_output_sent();
    settle();
  }
}

TEST_F(Consuming, AClientThatAsksWithoutReadingIsPaused) {
  fill(q_id, 30, 1 << 20);
  for (int count = 0; count < 30; ++count) {
    write(client, frame_of(BasicGet{.queue = "q", .no_ack = true}));
  }
  EXPECT_TRUE(client.paused);
  const std::size_t first_answers = read(client).size();
  EXPECT_EQ(first_answers, 16);
  EXPECT_EQ(read(client).size(), 30 - first_answers);
}

TEST_F(Consuming, SingleAcksInOrderSettleAsOneRange) {
  fill(q_id, 50);
  say(client, consume("q", "c"));
  std::string acks;
  for (std::uint64_t tag = 1; tag <= 50; ++tag) acks += frame_of(BasicAck{tag});
  say(client, acks);
  EXPECT_TRUE(q.held.empty());
  EXPECT_EQ(q.settle_calls, 1);
}

TEST_F(Consuming, ASecondAckClosesTheChannelAndRequeuesTheRest) {
  fill(q_id, 3);
  say(client, consume("q", "c"));
  EXPECT_EQ(say(client, frame_of(BasicAck{2}) + frame_of(BasicAck{2, true})),
            Texts{"channel.close 406 60/80 PRECONDITION_FAILED - unknown delivery tag 2"});
  EXPECT_EQ(q.bodies(), (Texts{"1", "3"}));
}

TEST_F(Consuming, CancellingKeepsMessagesAndRecoverReturnsThem) {
  fill(q_id, 2);
  say(client, consume("q", "c"));
  EXPECT_EQ(say(client, frame_of(BasicCancel{"c"}) + frame_of(BasicAck{1})),
            Texts{"basic.cancel_ok"});
  EXPECT_EQ(q.held.size(), 1);
  EXPECT_EQ(say(client, frame_of(BasicRecover{true})), Texts{"basic.recover_ok"});
  EXPECT_EQ(q.bodies(), Texts{"2"});
}

TEST_F(Consuming, ReturnsAreCountedInAHeaderWhereTheQueueCountsThem) {
  fill(q_id, 1);
  q.counts_returns = true;
  say(client, consume("q", "c"));
  EXPECT_TRUE(client.last_headers.empty());
  say(client, frame_of(BasicReject{1, true}));
  EXPECT_EQ(client.last_headers.find_integer("x-delivery-count"), 1);
}

TEST_F(Consuming, ADeletedQueueCancelsItsConsumers) {
  say(client, consume("q", "c"));
  EXPECT_EQ(say(client, frame_of(QueueDelete{.queue = "q"})),
            (Texts{"queue.delete_ok", "basic.cancel"}));
}

TEST_F(Consuming, GetsSentTogetherEachGetOneAnswer) {
  fill(q_id, 4);
  const std::string get = frame_of(BasicGet{.queue = "q"});
  EXPECT_EQ(say(client, get + get + get),
            (Texts{"basic.get_ok 1", "basic.get_ok 2", "basic.get_ok 3"}));
  EXPECT_EQ(q.ready.size(), 1);
  EXPECT_EQ(say(client, get + get + frame_of(BasicAck{4, true}) + get),
            (Texts{"basic.get_ok 4", "basic.get_empty", "basic.get_empty"}));
  EXPECT_TRUE(q.held.empty());
}

TEST_F(Consuming, AGetThatOutlivesItsChannelGoesBackUnmarked) {
  fill(q_id, 1);
  gateway.answers.held = true;
  write(client, frame_of(BasicGet{.queue = "q", .no_ack = true}));
  sessions.close_all("going down");
  gateway.answers.held = false;
  settle();
  ASSERT_EQ(q.ready.size(), 1);
  EXPECT_EQ(q.ready.begin()->second.times_returned, 0);
}

TEST_F(Consuming, HoldingAMessageTooLongClosesTheChannel) {
  fill(registry.add_queue("strict", {{"x-consumer-timeout", 90'000}}), 1);
  say(client, consume("strict", "c"));
  wait(89s);
  EXPECT_EQ(read(client), Texts{});
  wait(1s);
  EXPECT_TRUE(
      read(client).at(0).starts_with("channel.close 406 0/0 PRECONDITION_FAILED - delivery "
                                     "acknowledgement on channel 1 timed out. "
                                     "Timeout value used: 90000 ms."));
}

TEST(UnackedRuns, AgreeWithASetOfTags) {
  const auto id_of = [](std::uint64_t tag) { return MessageId{0, tag + 1000}; };
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Random random(seed);
    Unacked unacked;
    std::set<std::uint64_t> tags;
    const auto remove = [&](const Held& held) {
      ASSERT_EQ(held.ids.first, id_of(held.first_tag));
      for (auto tag = held.first_tag; tag <= held.last_tag(); ++tag) ASSERT_EQ(tags.erase(tag), 1);
    };
    for (std::uint64_t next = 1; next < 300;) {
      const std::uint64_t count = 1 + random.below(6);
      unacked.add({next, QueueId{random.below(2)}, {id_of(next), count}});
      for (const std::uint64_t end = next + count; next < end; ++next) tags.insert(next);
      const std::uint64_t tag = random.below(next + 1);
      ASSERT_EQ(unacked.contains(tag), tags.contains(tag)) << "seed " << seed;
      if (random.one_in(8)) {
        while (const auto held = unacked.take_oldest(tag)) remove(*held);
        ASSERT_TRUE(tags.empty() || *tags.begin() > tag) << "seed " << seed;
      } else if (const auto held = unacked.take(tag)) {
        ASSERT_EQ(held->ids, (IdRange{id_of(tag), 1})) << "seed " << seed;
        remove(*held);
      }
    }
    while (const auto held = unacked.take_oldest()) remove(*held);
    ASSERT_TRUE(tags.empty()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace warren::session
