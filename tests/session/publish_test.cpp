#include "session/broker.h"

namespace warren::session {
namespace {

using namespace amqp;

class Publishing : public Broker {
 protected:
  Publishing() : Broker({.message_bytes_max = 10 << 20, .transaction_bytes_max = 100'000}) {}
  FakeStream& client = connect();
};

TEST_F(Publishing, OneInputMakesOneBatchAndOneConfirm) {
  EXPECT_EQ(say(client, publish_to("q", "before") + frame_of(ConfirmSelect{})),
            Texts{"confirm.select_ok"});
  EXPECT_EQ(say(client, publish_to("q", "1") + publish_to("nowhere", "2") + publish_to("q", "3")),
            Texts{"ack through 3"});
  EXPECT_EQ(q.publications.size(), 2);
}

TEST_F(Publishing, AReturnComesBeforeItsAckAndARefusalIsANack) {
  say(client, frame_of(ConfirmSelect{}));
  q.capacity = 1;
  const std::string mandatory =
      frame_of(BasicPublish{.routing_key = "nowhere", .mandatory = true}) + content_of("lost");
  EXPECT_EQ(
      say(client, publish_to("q", "1") + publish_to("q", "2") + publish_to("q", "3") + mandatory),
      (Texts{"basic.return lost", "ack 1", "nack through 3", "ack 4"}));
}

TEST_F(Publishing, WhatCameBeforeARefusedPublishStillCounts) {
  EXPECT_EQ(say(client, publish_to("q", "kept") + frame_of(BasicPublish{.exchange = "no"}) +
                            content_of("x") + publish_to("q", "ignored")),
            Texts{"channel.close 404 60/40 NOT_FOUND - no exchange 'no' in vhost '/'"});
  EXPECT_EQ(q.bodies(), Texts{"kept"});
}

TEST_F(Publishing, ALargeBodyIsSharedByItsQueuesAndSplitForItsReceiver) {
  FakeQueue& other = gateway.queues[registry.add_queue("other")];
  registry.bind("amq.fanout", "q");
  registry.bind("amq.fanout", "other");
  std::string body;
  while (body.size() < 3 << 20) body += std::to_string(body.size());
  say(client, frame_of(BasicPublish{.exchange = "amq.fanout"}) + content_of(body));
  EXPECT_EQ(q.front().body.data(), other.front().body.data());
  EXPECT_TRUE(say(client, frame_of(BasicConsume{.queue = "q", .consumer_tag = "c"})) ==
              (Texts{"basic.consume_ok", "deliver c 1 " + body}));
}

TEST_F(Publishing, ContentOfTwoChannelsMayInterleave) {
  const std::string first = publish_to("q", "first");
  const std::size_t method_bytes = frame_of(BasicPublish{.routing_key = "q"}).size();
  say(client, frame_of(ChannelOpen{}, 2) + first.substr(0, method_bytes) +
                  publish_to("q", "second", {}, 2) + first.substr(method_bytes));
  EXPECT_EQ(q.bodies(), (Texts{"second", "first"}));
}

TEST_F(Publishing, AnOversizedMessageIsRefusedAtItsHeader) {
  std::string header(content_header_frame_bytes(no_properties), '\0');
  write_content_header(header.data(), 1, {.body_bytes = UINT64_MAX, .properties = no_properties});
  EXPECT_EQ(say(client, frame_of(BasicPublish{}) + header),
            Texts{"channel.close 406 60/40 PRECONDITION_FAILED - message size 18446744073709551615 "
                  "is larger than configured max size 10485760"});
}

TEST_F(Publishing, BackPressureStopsAtThePublishAndLetsEarlierAcksThrough) {
  fill(q_id, 1);
  say(client, frame_of(BasicGet{.queue = "q"}));
  gateway.commits[q_id].held = true;
  write(client, publish_to("q", std::string(9 << 20, 'x')));
  write(client, frame_of(BasicAck{1}) + publish_to("q", "waits"));
  EXPECT_TRUE(client.paused);
  EXPECT_TRUE(q.held.empty());
  EXPECT_EQ(q.ready.size(), 1);
  gateway.commits[q_id].held = false;
  settle();
  EXPECT_EQ(q.ready.size(), 2);
}

TEST_F(Publishing, OnlyPublishersAreBlocked) {
  FakeStream& reader = connect();
  sessions.set_blocked("low on disk");
  EXPECT_EQ(say(client, publish_to("q", "m")), Texts{"connection.blocked"});
  EXPECT_EQ(say(reader, frame_of(BasicGet{.queue = "q"})), Texts{"basic.get_empty"});
  sessions.set_blocked(std::nullopt);
  EXPECT_EQ(read(client), Texts{"connection.unblocked"});
  EXPECT_EQ(read(reader), Texts{});
  EXPECT_EQ(q.bodies(), Texts{"m"});
}

TEST_F(Publishing, ATransactionSettlesOnlyOnceItsPublishesAreSafe) {
  const QueueId next = registry.add_queue("next");
  fill(q_id, 1);
  say(client, frame_of(TxSelect{}) + frame_of(BasicGet{.queue = "q"}));
  EXPECT_EQ(
      say(client, publish_to("next", "undone") + frame_of(BasicAck{1}) + frame_of(TxRollback{})),
      Texts{"tx.rollback_ok"});
  gateway.commits[next].held = true;
  EXPECT_EQ(say(client, frame_of(BasicAck{1}) + publish_to("next", "done") + frame_of(TxCommit{})),
            Texts{});
  EXPECT_EQ(q.held.size(), 1);
  gateway.commits[next].held = false;
  settle();
  EXPECT_EQ(read(client), Texts{"tx.commit_ok"});
  EXPECT_TRUE(q.held.empty() && q.ready.empty());
  EXPECT_EQ(gateway.queues[next].bodies(), Texts{"done"});
}

TEST_F(Publishing, ARefusalFailsTheCommitAndRequeuesItsAcks) {
  fill(q_id, 1);
  q.capacity = 0;
  say(client, frame_of(TxSelect{}) + frame_of(BasicGet{.queue = "q"}));
  EXPECT_EQ(say(client, frame_of(BasicAck{1}) + publish_to("q", "m") + frame_of(TxCommit{})),
            Texts{"channel.close 406 90/20 PRECONDITION_FAILED - partial tx completion"});
  EXPECT_EQ(q.bodies(), Texts{"1"});
}

TEST_F(Publishing, ATransactionIsBounded) {
  say(client, frame_of(TxSelect{}));
  EXPECT_EQ(say(client, publish_to("q", std::string(100'000, 'x')) + frame_of(TxCommit{})),
            Texts{"channel.close 406 60/40 PRECONDITION_FAILED - transaction is larger than max "
                  "size 100000: commit more often"});
  EXPECT_TRUE(q.ready.empty());
}

TEST_F(Publishing, ADirectReplyReachesItsRequesterWhileThatListens) {
  constexpr std::string_view pseudo_queue = "amq.rabbitmq.reply-to";
  FakeStream& server = connect();
  say(client, frame_of(BasicConsume{.queue = pseudo_queue, .consumer_tag = "r", .no_ack = true}) +
                  publish_to("q", "request", {.reply_to = pseudo_queue}));
  say(server, frame_of(BasicGet{.queue = "q", .no_ack = true}));
  const std::string address = server.last_reply_to;
  const std::string probe = frame_of(QueueDeclare{.queue = address, .passive = true});
  EXPECT_EQ(say(server, probe + publish_to(address, "answer")),
            Texts{"declared " + address + " 0"});
  EXPECT_EQ(say(client, frame_of(BasicCancel{"r"})),
            (Texts{"deliver r 1 answer", "basic.cancel_ok"}));
  EXPECT_TRUE(say(server, probe).at(0).starts_with("channel.close 404"));
}

TEST_F(Publishing, AProbeOfAnUnreachableReplyAddressEnds) {
  EXPECT_EQ(say(client, frame_of(QueueDeclare{.queue = "amq.rabbitmq.reply-to.8.0.key"})), Texts{});
  wait(3s);
  EXPECT_TRUE(read(client).at(0).starts_with("channel.close 404"));
}

TEST_F(Publishing, TheFirehoseCopiesPublishesAndDeliveries) {
  FakeQueue& tap = gateway.queues[registry.add_queue("tap")];
  registry.bind("amq.rabbitmq.trace", "tap", "#");
  say(client, publish_to("nowhere", "untraced"));
  registry.must(definitions::SetTracing{"/", true});
  say(client, publish_to("q", "m") + frame_of(BasicGet{.queue = "q", .no_ack = true}));
  EXPECT_EQ(tap.front().routing_key, "publish.");
  say(client, frame_of(BasicGet{.queue = "tap", .no_ack = true}));
  EXPECT_EQ(client.last_headers.find("routed_queues"), Value::array({"q"}).view());
  EXPECT_EQ(tap.bodies(), Texts{"m"});
  EXPECT_EQ(tap.front().routing_key, "deliver.q");
}

}  // namespace
}  // namespace warren::session
