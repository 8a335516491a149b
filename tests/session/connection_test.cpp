#include "base/mutation.h"
#include "session/broker.h"

namespace warren::session {
namespace {

using namespace amqp;
using Connections = Broker;

TEST_F(Connections, AWrongPasswordIsRefusedWithoutSayingWhy) {
  FakeStream& client = dial();
  EXPECT_EQ(say(client, login(0, "wrong")),
            (Texts{"connection.start",
                   "connection.close 403 0/0 ACCESS_REFUSED - Login was refused using "
                   "authentication mechanism PLAIN. For details see the broker logfile."}));
  wait(3s);
  EXPECT_TRUE(client.closed);
}

TEST_F(Connections, GuestLogsInOnlyOverLoopback) {
  FakeStream client;
  client.ends.loopback = false;
  sessions.accept(client)->on_input(login());
  EXPECT_TRUE(read(client).back().starts_with("connection.close 403"));
}

TEST_F(Connections, AnotherProtocolIsToldWhichOneIsSpoken) {
  FakeStream& client = dial();
  write(client, "GET / HTTP/1.1\r\n");
  EXPECT_EQ(client.output, protocol_header);
  EXPECT_TRUE(client.closed);
}

TEST_F(Connections, AHealthCheckLeavesNoTrace) {
  int lines = 0;
  log::set_level(log::Level::info);
  log::redirect([&lines](log::Level /*level*/, std::string_view /*line*/) { ++lines; });
  hang_up(dial());
  FakeStream& silent = dial();
  wait(10s);
  log::redirect({});
  log::set_level(log::Level::off);
  EXPECT_TRUE(silent.closed);
  EXPECT_TRUE(sessions.idle());
  EXPECT_EQ(lines, 0);
}

TEST_F(Connections, HeartbeatsGoOutAndSilenceEndsTheConnection) {
  FakeStream& client = connect(10);
  wait(5s);
  EXPECT_EQ(say(client, heartbeat_frame), Texts{"heartbeat"});
  wait(20s);
  EXPECT_FALSE(client.closed);
  wait(5s);
  EXPECT_TRUE(client.closed);
}

TEST_F(Connections, WithoutALeaseInputWaitsAndNothingTimesOut) {
  FakeStream& client = connect(2);
  sessions.set_lease(clock.time);
  write(client, publish_to("q", "late"));
  wait(1min);
  EXPECT_EQ(read(client), Texts{"heartbeat"});
  EXPECT_TRUE(q.ready.empty());
  sessions.set_lease(never);
  settle();
  EXPECT_EQ(q.bodies(), Texts{"late"});
  EXPECT_FALSE(client.closed);
}

TEST_F(Connections, EachMalformedFrameClosesItsOwnConnectionWithTheRightCode) {
  const std::string publish = frame_of(BasicPublish{.routing_key = "q"});
  std::string bad_end = frame_of(BasicQos{});
  bad_end.back() = 0;
  const std::string header = content_of("four").substr(0, 22);
  const std::pair<std::string, std::string> cases[] = {
      {bad_end, "501 0/0"},
      {raw_frame(FrameType::body, 1, std::string(5000, 'x')), "501 0/0"},
      {raw_frame(FrameType{9}, 1, ""), "501 0/0"},
      {raw_frame(FrameType::method, 1, {"\0\x3c\0\x0a\0", 5}), "501 60/10"},
      {publish + header + raw_frame(FrameType::body, 1, "too long"), "501 60/40"},
      {publish + raw_frame(FrameType::header, 1, std::string("\0\x3c", 2) + std::string(11, 0)),
       "501 60/40"},
      {frame_of(BasicGetEmpty{}), "503 60/72"},
      {frame_of(BasicQos{}, 2), "504 60/10"},
      {frame_of(ChannelOpen{}), "504 20/10"},
      {frame_of(ConnectionOpen{}, 0), "504 10/40"},
      {raw_frame(FrameType::heartbeat, 1, ""), "505 0/0"},
      {raw_frame(FrameType::body, 0, "x"), "505 0/0"},
      {header, "505 0/0"},
      {publish + publish, "505 60/40"},
      {publish + header + publish, "505 60/40"},
      {frame_of(BasicPublish{.immediate = true}) + content_of(""), "540 60/40"},
  };
  FakeStream& bystander = connect();
  for (const auto& [bytes, expected] : cases) {
    FakeStream& client = connect();
    const Texts answer = say(client, bytes);
    ASSERT_EQ(answer.size(), 1) << expected;
    EXPECT_TRUE(answer[0].starts_with("connection.close " + expected)) << answer[0];
    wait(3s);
    EXPECT_TRUE(client.closed);
  }
  EXPECT_TRUE(q.ready.empty());
  EXPECT_EQ(say(bystander, frame_of(BasicQos{})), Texts{"basic.qos_ok"});
}

std::string busy_conversation() {
  const Table arguments{{"x-max-priority", 3}};
  const Table headers{{"BCC", Value::array({"q"})}};
  return login() + frame_of(ChannelOpen{}) + frame_of(ChannelOpen{}, 2) +
         frame_of(QueueDeclare{.queue = "own", .exclusive = true, .arguments = arguments}) +
         frame_of(QueueBind{.exchange = "amq.topic", .routing_key = "a.#"}) +
         frame_of(ConfirmSelect{}) + publish_to("q", "small", {.expiration = "9"}) +
         publish_to("q", "") + publish_to("own", std::string(5000, 'x'), {.headers = headers}) +
         frame_of(BasicGet{.queue = "own"}) + frame_of(BasicReject{1, true}) +
         frame_of(BasicConsume{.queue = "own", .consumer_tag = "c"}) + frame_of(TxSelect{}, 2) +
         publish_to("nowhere", "tx", {}, 2) + frame_of(TxCommit{}, 2) + frame_of(BasicCancel{"c"}) +
         frame_of(ChannelClose{}) + frame_of(ChannelOpen{}) + publish_to("q", "last") +
         frame_of(ConnectionClose{}, 0);
}

TEST_F(Connections, InputMayBeSplitAnywhere) {
  const std::string conversation = busy_conversation();
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    FakeStream& client = dial();
    for (std::size_t sent = 0; sent < conversation.size();) {
      const std::size_t size = 1 + random.below(std::uint64_t{16} << seed % 10);
      registry.answers.held = random.one_in(2);
      write(client, std::string_view(conversation).substr(sent, size));
      sent += size;
    }
    registry.answers.held = false;
    settle();
    ASSERT_EQ(read(client).back(), "connection.close_ok") << "seed " << seed;
    ASSERT_EQ(q.bodies(), (Texts{"small", "", std::string(5000, 'x'), "last"})) << "seed " << seed;
    q.ready.clear();
    hang_up(client);
  }
}

TEST_F(Connections, DamagedInputLeavesNothingBehind) {
  std::string conversation = busy_conversation();
  // Without the long body, so that most damage falls on something that is parsed.
  const std::string long_content =
      content_of(std::string(5000, 'x'), {.headers = Table{{"BCC", Value::array({"q"})}}});
  conversation.replace(conversation.find(long_content), long_content.size(), content_of("x"));
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    Random random(seed);
    FakeStream client;
    sessions.accept(client)->on_input(Mutant(conversation, random).view());
    wait(1min);
    ASSERT_TRUE(sessions.idle()) << "seed " << seed;
    for (const definitions::Queue* queue : registry.catalog().queues("/")) {
      ASSERT_FALSE(queue->record.owner) << "seed " << seed;
    }
  }
}

TEST_F(Connections, CloseOkWaitsForCommitsButNotForEver) {
  gateway.commits[q_id].held = true;
  FakeStream& patient = connect();
  EXPECT_EQ(say(patient, publish_to("q", "m") + frame_of(ConnectionClose{}, 0)), Texts{});
  wait(5s);
  EXPECT_EQ(read(patient), Texts{"connection.close_ok"});
  hang_up(patient);
  EXPECT_FALSE(sessions.idle());

  FakeStream& lucky = connect();
  EXPECT_EQ(say(lucky, publish_to("q", "m") + frame_of(ConnectionClose{}, 0)), Texts{});
  gateway.commits[q_id].held = false;
  settle();
  EXPECT_EQ(read(lucky), Texts{"connection.close_ok"});
}

TEST_F(Connections, WhatWaitsBehindADeclareIsCarriedOutAfterAHangUp) {
  FakeStream& client = connect();
  registry.answers.held = true;
  write(client,
        frame_of(QueueDeclare{.queue = "own", .exclusive = true}) + publish_to("q", "task"));
  hang_up(client);
  registry.answers.held = false;
  settle();
  EXPECT_EQ(q.bodies(), Texts{"task"});
  EXPECT_EQ(registry.catalog().queue("/", "own"), nullptr);
}

TEST_F(Connections, AnExclusiveQueueThatArrivesAfterAForcedCloseIsDeleted) {
  FakeStream& client = connect();
  registry.answers.held = true;
  write(client, frame_of(QueueDeclare{.queue = "own", .exclusive = true}));
  sessions.close_all("going down");
  wait(1s);
  EXPECT_EQ(read(client), Texts{"connection.close 320 0/0 CONNECTION_FORCED - going down"});
  EXPECT_TRUE(client.closed);
  registry.answers.held = false;
  settle();
  EXPECT_EQ(registry.catalog().queue("/", "own"), nullptr);
}

TEST_F(Connections, AWaitingChannelKeepsItsOrderAndHoldsUpNoOther) {
  FakeStream& client = connect();
  registry.answers.held = true;
  EXPECT_EQ(say(client, frame_of(QueueDeclare{.queue = "new"}) + publish_to("new", "m") +
                            frame_of(QueueDeclare{.queue = "new", .passive = true}) +
                            frame_of(ChannelOpen{}, 2)),
            Texts{"channel.open_ok"});
  registry.answers.held = false;
  settle();
  EXPECT_EQ(read(client), (Texts{"declared new 0", "declared new 1"}));
}

TEST_F(Connections, FramesSetAsideAreBounded) {
  FakeStream& client = connect();
  registry.answers.held = true;
  write(client,
        frame_of(QueueDeclare{.queue = "new"}) + publish_to("q", std::string(3 << 20, 'x')));
  EXPECT_TRUE(client.paused);
  EXPECT_GT(client.input.size(), 1 << 20);
  registry.answers.held = false;
  settle();
  EXPECT_EQ(q.front().body.size(), 3 << 20);
}

TEST_F(Connections, AFailedChannelIgnoresFramesUntilItsCloseOk) {
  FakeStream& client = connect();
  EXPECT_EQ(say(client, frame_of(QueueDeclare{.queue = "no", .passive = true}) +
                            publish_to("q", "ignored") + frame_of(BasicAck{9}) +
                            frame_of(ChannelClose{}) + frame_of(ChannelCloseOk{}) +
                            frame_of(ChannelOpen{})),
            (Texts{"channel.close 404 50/10 NOT_FOUND - no queue 'no' in vhost '/'",
                   "channel.close_ok", "channel.open_ok"}));
  EXPECT_TRUE(q.ready.empty());
}

TEST_F(Connections, AQueueThatIsDownAnswers404) {
  q.down = true;
  EXPECT_TRUE(
      say(connect(), frame_of(BasicGet{.queue = "q"})).at(0).starts_with("channel.close 404"));
}

}  // namespace
}  // namespace warren::session
