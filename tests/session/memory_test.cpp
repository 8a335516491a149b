#include <gmock/gmock.h>

#include "session/broker.h"

namespace warren::session {
namespace {

using namespace amqp;
using testing::ElementsAre;
using testing::StartsWith;

// Its pools hold one large message each.
class ShortOfMemory : public Broker {
 protected:
  static constexpr std::size_t large_bytes = 100'000;

  ShortOfMemory()
      : Broker({.flow_bytes = 128 << 10,
                .large_bytes = large_bytes * 3 / 2,
                .transaction_bytes_max = 10'000}) {}

  // Sends most of a large message, and returns the rest.
  std::string begin_large(FakeStream& client, char filling, std::uint16_t channel = 1) {
    const std::string frames = publish_to("q", std::string(large_bytes, filling), {}, channel);
    const std::size_t last_frame_bytes =
        large_bytes % (frame_bytes_min - frame_overhead_bytes) + frame_overhead_bytes;
    write(client, frames.substr(0, frames.size() - last_frame_bytes));
    return frames.substr(frames.size() - last_frame_bytes);
  }

  std::string initials() const {
    std::string text;
    for (const std::string& body : q.bodies()) text += body.front();
    return text;
  }

  FakeStream& first = connect();
  FakeStream& second = connect();
  FakeStream& third = connect();
};

TEST_F(ShortOfMemory, LargeMessagesArriveInTurnWhileSmallOnesPass) {
  const std::string rest = begin_large(first, 'a');
  write(second, begin_large(second, 'b'));
  write(third, publish_to("q", "small"));
  EXPECT_TRUE(second.paused);
  write(third, begin_large(third, 'c'));
  write(first, rest);
  EXPECT_EQ(initials(), "sabc");
}

TEST_F(ShortOfMemory, ALargeMessageKeepsItsRoomUntilItIsCommitted) {
  gateway.commits[q_id].held = true;
  write(first, begin_large(first, 'a'));
  write(second, begin_large(second, 'b'));
  wait(1min);
  EXPECT_EQ(initials(), "a");
  EXPECT_EQ(read(first), Texts{});
  gateway.commits[q_id].held = false;
  settle();
  EXPECT_EQ(initials(), "ab");
}

TEST_F(ShortOfMemory, AHalfSentMessageLosesItsRoomOnlyIfAnotherWaits) {
  begin_large(first, 'a');
  wait(10min);
  EXPECT_EQ(read(first), Texts{});
  write(second, begin_large(second, 'b'));
  wait(2s);
  EXPECT_THAT(read(first), ElementsAre(StartsWith("connection.close 506")));
  EXPECT_EQ(initials(), "b");
}

TEST_F(ShortOfMemory, InterleavedMessagesOverdrawAndAreThenRefused) {
  say(first, frame_of(ChannelOpen{}, 2) + frame_of(ChannelOpen{}, 3) + frame_of(ChannelOpen{}, 4));
  const std::string rest_a = begin_large(first, 'a', 1);
  const std::string rest_b = begin_large(first, 'b', 2);
  begin_large(first, 'c', 3);
  EXPECT_THAT(say(first, rest_b + rest_a), ElementsAre(StartsWith("channel.close 311")));
  EXPECT_EQ(initials(), "ba");
}

TEST_F(ShortOfMemory, ManyPublishersShareOneWindow) {
  gateway.commits[q_id].held = true;
  const std::string message = publish_to("q", std::string(1000, 'x'));
  for (int publisher = 0; publisher < 20; ++publisher) {
    FakeStream& client = connect();
    for (int sent = 0; sent < 100 && !client.paused; ++sent) write(client, message);
    EXPECT_TRUE(client.paused);
  }
  EXPECT_LT(q.ready.size(), 20 * 8 + 128);
}

TEST_F(ShortOfMemory, AClientThatDoesNotReadALargeMessageMakesWayInTheEnd) {
  fill(q_id, 1, large_bytes);
  write(first, frame_of(BasicConsume{.queue = "q", .consumer_tag = "deaf"}));
  const QueueId other = registry.add_queue("other");
  fill(other, 1, large_bytes);
  EXPECT_EQ(say(second, frame_of(BasicConsume{.queue = "other", .consumer_tag = "c"})),
            Texts{"basic.consume_ok"});
  wait(29s);
  EXPECT_EQ(read(second), Texts{});
  wait(10s);
  EXPECT_THAT(read(second), ElementsAre(StartsWith("deliver c 1 1...")));
  EXPECT_EQ(q.ready.size(), 1);
}

TEST_F(ShortOfMemory, ALargeGetWaitsForRoom) {
  fill(q_id, 2, large_bytes);
  write(first, frame_of(BasicGet{.queue = "q"}));
  EXPECT_EQ(say(second, frame_of(BasicGet{.queue = "q"}) + frame_of(BasicQos{})), Texts{});
  write(third, frame_of(BasicGet{.queue = "q"}));
  hang_up(third);
  read(first);
  EXPECT_THAT(read(second), ElementsAre(StartsWith("basic.get_ok 2...")));
  EXPECT_EQ(read(second), Texts{"basic.qos_ok"});
}

TEST_F(ShortOfMemory, TransactionsAreBoundedTogether) {
  const std::string open = frame_of(TxSelect{}) + publish_to("q", std::string(6000, 'x'));
  say(first, open);
  EXPECT_THAT(say(second, open).back(), testing::HasSubstr("open transactions are together"));
  EXPECT_EQ(say(first, frame_of(TxCommit{})), Texts{"tx.commit_ok"});
  EXPECT_EQ(say(third, open + frame_of(TxCommit{})), (Texts{"tx.select_ok", "tx.commit_ok"}));
}

// Its client holds one message of "q", and its next publish is blocked.
class Alarmed : public Broker {
 protected:
  Alarmed() {
    fill(q_id, 1);
    say(client, frame_of(BasicGet{.queue = "q"}));
    sessions.set_blocked("low on disk");
  }

  FakeStream& client = connect();
};

TEST_F(Alarmed, AnAckPassesPublishesWhichThenOutlastAHangUp) {
  write(client, publish_to("q", "result") + frame_of(BasicAck{1}));
  EXPECT_TRUE(q.held.empty());
  EXPECT_EQ(q.bodies(), Texts{});
  hang_up(client);
  EXPECT_EQ(q.bodies(), Texts{"result"});
}

TEST_F(Alarmed, NoAckPassesAnotherMethod) {
  write(client, publish_to("q", "result") + frame_of(TxSelect{}) + frame_of(BasicAck{1}));
  EXPECT_EQ(q.held.size(), 1);
}

TEST_F(Alarmed, ACloseWaitsWithThePublishes) {
  EXPECT_EQ(say(client, publish_to("q", "last") + frame_of(ConnectionClose{}, 0)),
            Texts{"connection.blocked"});
  EXPECT_EQ(q.bodies(), Texts{});
  wait(6s);
  EXPECT_EQ(read(client), Texts{"heartbeat"});
  sessions.set_blocked(std::nullopt);
  settle();
  EXPECT_EQ(read(client), (Texts{"connection.unblocked", "connection.close_ok"}));
  EXPECT_EQ(q.bodies(), (Texts{"1", "last"}));
}

}  // namespace
}  // namespace warren::session
