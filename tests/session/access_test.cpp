#include <gmock/gmock.h>

#include "session/broker.h"
#include "session/names.h"

namespace warren::session {
namespace {

using namespace amqp;
using testing::Contains;
using testing::ElementsAre;
using testing::StartsWith;

class Rights : public Broker {
 protected:
  Rights() { registry.bind("amq.topic", "q", "#"); }

  void limit_topics(const std::string& pattern) {
    registry.must(definitions::SetTopicPermissions{{"guest", "/", "amq.topic", pattern, pattern}});
  }

  static std::string to_topic(std::string_view key, const Properties& properties = {}) {
    return frame_of(BasicPublish{.exchange = "amq.topic", .routing_key = key}) +
           content_of("m", properties);
  }

  static Table copies(std::string_view header, std::string_view key) {
    return {{header, Value::array(std::vector<Value>{key})}};
  }

  FakeStream& in_transaction(const std::string& frames) {
    FakeStream& client = connect();
    say(client, frame_of(TxSelect{}) + frames);
    return client;
  }

  void expect_commit_refused(FakeStream& client, const std::string& code = "403") {
    EXPECT_THAT(say(client, frame_of(TxCommit{})),
                ElementsAre(StartsWith("channel.close " + code + " 90/20")));
    EXPECT_THAT(q.publications, testing::IsEmpty());
  }
};

TEST_F(Rights, CopiesNeedTheTopicPermissionOfTheirKeys) {
  limit_topics("^own");
  for (const char* header : {"CC", "BCC"}) {
    FakeStream& client = connect();
    const Table own = copies(header, "own.too");
    const Table foreign = copies(header, "foreign");
    EXPECT_EQ(say(client, to_topic("own") + to_topic("own", {.headers = own})), Texts{});
    EXPECT_THAT(say(client, to_topic("own", {.headers = foreign})),
                ElementsAre(testing::HasSubstr("write access to topic 'foreign'")));
  }
  EXPECT_EQ(q.ready.size(), 4);
}

TEST_F(Rights, ADeleteOnItsWayDoesNotSmuggleInAnOutlet) {
  registry.must(definitions::DeclareExchange{"/", "x", "fanout"});
  registry.permit(".*", "^$", ".*");
  const Table dead_letters{{"x-dead-letter-exchange", "amq.fanout"}};
  const Table alternate{{"alternate-exchange", "amq.fanout"}};
  FakeStream& deleter = connect();
  FakeStream& first = connect();
  FakeStream& second = connect();
  registry.answers.held = true;
  write(deleter, frame_of(ExchangeDelete{.exchange = "x"}));
  registry.submit(definitions::DeleteQueue{q_id}, nullptr);
  write(first, frame_of(QueueDeclare{.queue = "q", .arguments = dead_letters}));
  write(second,
        frame_of(ExchangeDeclare{.exchange = "x", .type = "fanout", .arguments = alternate}));
  registry.answers.held = false;
  settle();
  EXPECT_THAT(read(first), ElementsAre(StartsWith("channel.close 403")));
  EXPECT_THAT(read(second), ElementsAre(StartsWith("channel.close 403")));
}

TEST_F(Rights, ATopicPermissionCoversAnExchangeThatIsBeingDeclared) {
  registry.must(definitions::SetTopicPermissions{{"guest", "/", "news", "^own", "^own"}});
  FakeStream& client = connect();
  registry.answers.held = true;
  registry.submit(definitions::DeclareExchange{"/", "news", "topic"}, nullptr);
  EXPECT_THAT(
      say(client, frame_of(QueueBind{.queue = "q", .exchange = "news", .routing_key = "#"})),
      ElementsAre(StartsWith("channel.close 403")));
}

TEST_F(Rights, RevokingActsOnLiveConnections) {
  FakeStream& client = connect();
  say(client, frame_of(BasicConsume{.queue = "q"}));
  registry.permit(".*", ".*", "^other$");
  EXPECT_THAT(read(client),
              ElementsAre(StartsWith("channel.close 403 0/0 ACCESS_REFUSED - read access")));
  registry.must(definitions::DeleteUser{"guest"});
  EXPECT_EQ(read(client),
            Texts{"connection.close 320 0/0 CONNECTION_FORCED - user 'guest' is deleted"});
}

TEST_F(Rights, AHeldMessageGoesBackWhenItsQueueMayNoLongerBeRead) {
  fill(q_id, 1);
  FakeStream& client = connect();
  say(client, frame_of(BasicGet{.queue = "q"}));
  registry.permit(".*", ".*", "^other$");
  EXPECT_THAT(read(client), ElementsAre(StartsWith("channel.close 403")));
  EXPECT_EQ(q.bodies(), Texts{"1"});
}

TEST_F(Rights, AGetThatWaitsForItsQueueIsRefusedOnceRevoked) {
  fill(q_id, 1);
  FakeStream& client = connect();
  gateway.answers.held = true;
  write(client, frame_of(BasicGet{.queue = "q", .no_ack = true}));
  registry.permit(".*", ".*", "^other$");
  gateway.answers.held = false;
  settle();
  EXPECT_THAT(read(client), ElementsAre(StartsWith("channel.close 403")));
  EXPECT_EQ(q.bodies(), Texts{"1"});
}

TEST_F(Rights, ACommitNeedsTheRightToWrite) {
  FakeStream& client = in_transaction(publish_to("q", "m"));
  registry.permit(".*", "^other$", ".*");
  expect_commit_refused(client);
}

TEST_F(Rights, ACommitNeedsTheRightToEveryTopic) {
  const Table hidden = copies("BCC", "foreign");
  FakeStream& plain = in_transaction(to_topic("foreign") + to_topic("own"));
  FakeStream& blind = in_transaction(to_topic("own", {.headers = hidden}));
  limit_topics("^own");
  expect_commit_refused(plain);
  expect_commit_refused(blind);
}

TEST_F(Rights, ACommitNeedsTheRightToImpersonate) {
  registry.must(definitions::SetTags{"guest", {"impersonator"}});
  FakeStream& client = in_transaction(publish_to("q", "m", {.user_id = "other"}));
  registry.must(definitions::SetTags{"guest", {}});
  expect_commit_refused(client, "406");
}

TEST_F(Rights, ACommitNeedsTheRightToReadWhatItAcks) {
  fill(q_id, 1);
  q.publications.clear();
  FakeStream& client = in_transaction(frame_of(BasicGet{.queue = "q"}));
  say(client, frame_of(BasicAck{1}));
  registry.permit(".*", ".*", "^other$");
  expect_commit_refused(client);
  EXPECT_EQ(q.bodies(), Texts{"1"});
}

TEST_F(Rights, EachTransactionAnswersOnlyForItself) {
  FakeStream& client = in_transaction(to_topic("any") + frame_of(TxCommit{}));
  say(client, publish_to("q", "m"));
  registry.permit("", "^amq.default$", "");
  EXPECT_THAT(say(client, frame_of(TxCommit{})), Contains("tx.commit_ok"));
  say(client, publish_to("q", "m"));
  registry.permit("", "", "");
  EXPECT_THAT(say(client, frame_of(TxCommit{})), ElementsAre(StartsWith("channel.close 403")));
  EXPECT_EQ(q.ready.size(), 2);
}

TEST_F(Rights, ANewPasswordClosesConnectionsOnlyIfADeleteMayHaveBeenMissed) {
  FakeStream& client = connect();
  registry.must(definitions::ChangePassword{"guest", definitions::hash_password("new", 2)});
  sessions.set_lease(Instant());
  registry.must(definitions::AddVhost{"unrelated"});
  EXPECT_EQ(read(client), Texts{});
  registry.must(definitions::ChangePassword{"guest", definitions::hash_password("newer", 3)});
  EXPECT_THAT(read(client), ElementsAre(StartsWith("connection.close 320")));
}

TEST(MadeUpNames, FollowFromTheKeyAndNotFromTheSeedAlone) {
  Names names("key", 1);
  const std::string first = names.make("amq.gen-");
  EXPECT_THAT(first, testing::MatchesRegex(R"(amq\.gen-[-_A-Za-z0-9]{22})"));
  EXPECT_NE(names.make("amq.gen-"), first);
  EXPECT_EQ(Names("key", 1).make("amq.gen-"), first);
  EXPECT_NE(Names("other key", 1).make("amq.gen-"), first);
  EXPECT_NE(Names("key", 2).make("amq.gen-"), first);
}

}  // namespace
}  // namespace warren::session
