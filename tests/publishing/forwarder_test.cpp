#include "publishing/forwarder.h"

#include <gtest/gtest.h>

#include "publishing/fakes.h"
#include "publishing/stored_properties.h"

namespace warren::publishing {
namespace {

using queue::Departure;

class Forwarding : public testing::Test {
 protected:
  QueueId add_source(const std::string& name, const std::string& target) {
    return registry.add_queue(
        name, {{"x-dead-letter-exchange", ""}, {"x-dead-letter-routing-key", target}});
  }
  void forward(QueueId source, Departure reason, const std::vector<MessageView>& messages) {
    const int finished_before = finished;
    forwarder.forward(source, {.batch = Batch::of(messages)}, reason, [this] { ++finished; });
    EXPECT_EQ(finished, finished_before);
    turn();
  }
  void turn() {
    forwarder.end_turn();
    while (gateway.run()) forwarder.end_turn();
  }
  // Takes a queue's only message through its dead-letter exchange.
  void pass_on(QueueId source, Departure reason) {
    const FakeQueue emptied = std::exchange(gateway.queues[source], {});
    forward(source, reason, {emptied.front()});
  }
  amqp::Properties properties_in(QueueId queue) {
    return amqp::Properties::parse(gateway.queues[queue].front().properties).value();
  }
  std::string header_in(QueueId queue, std::string_view name) {
    return properties_in(queue).headers->find(name).value_or(amqp::ValueView()).to_text();
  }
  // "queue/reason/count", latest first.
  Texts deaths_in(QueueId queue) {
    Texts deaths;
    const amqp::ArrayView items = *properties_in(queue).headers->find("x-death")->as_array();
    for (const amqp::ValueView& item : items) {
      const auto text = [&](std::string_view key) { return item.as_table()->find(key)->to_text(); };
      deaths.push_back(text("queue") + "/" + text("reason") + "/" + text("count"));
    }
    return deaths;
  }

  FakeClock clock;
  FakeRegistry registry;
  FakeGateway gateway{registry};
  Forwarder forwarder{registry, gateway, clock};
  int finished = 0;
  const MessageView plain{"from", "key", amqp::no_properties, "body"};
};

TEST_F(Forwarding, ADeathIsRecordedAndTheExpirationRemoved) {
  const QueueId grave = registry.add_queue("grave");
  const amqp::Table headers{{"CC", amqp::Value::array({"copy"})}, {"own", 7}};
  const std::string properties =
      amqp::Properties{.headers = headers, .delivery_mode = 2, .expiration = "30"}.to_bytes();
  forward(add_source("work", "grave"), Departure::expired, {{"from", "key", properties, "body"}});

  EXPECT_EQ(finished, 1);
  EXPECT_EQ(gateway.queues[grave].front().routing_key, "grave");
  EXPECT_TRUE(gateway.queues[grave].publications[0].persistent);
  EXPECT_FALSE(gateway.queues[grave].publications[0].ttl_ms);
  EXPECT_FALSE(properties_in(grave).expiration);
  EXPECT_FALSE(properties_in(grave).headers->contains("CC"));
  EXPECT_EQ(header_in(grave, "own"), "7");
  EXPECT_EQ(header_in(grave, "x-first-death-exchange"), "from");
  const amqp::Table death{{"count", 1},
                          {"reason", "expired"},
                          {"queue", "work"},
                          {"time", amqp::Value::timestamp(1'700'000'000)},
                          {"exchange", "from"},
                          {"routing-keys", amqp::Value::array({"key", "copy"})},
                          {"original-expiration", "30"}};
  EXPECT_EQ(properties_in(grave).headers->find("x-death"), amqp::Value::array({death}).view());
}

TEST_F(Forwarding, ARetryLoopWithARejectionCountsItsRounds) {
  const QueueId work = add_source("work", "wait");
  const QueueId wait = add_source("wait", "work");
  forward(work, Departure::rejected, {plain});
  pass_on(wait, Departure::expired);
  pass_on(work, Departure::rejected);
  pass_on(wait, Departure::expired);
  pass_on(work, Departure::rejected);
  EXPECT_EQ(deaths_in(wait), (Texts{"work/rejected/3", "wait/expired/2"}));
  pass_on(wait, Departure::expired);
  EXPECT_EQ(header_in(work, "x-first-death-queue"), "work");
  EXPECT_EQ(header_in(work, "x-last-death-queue"), "wait");
}

TEST_F(Forwarding, ACycleWithoutARejectionIsDropped) {
  const QueueId first = add_source("first", "second");
  const QueueId second = add_source("second", "first");
  forward(first, Departure::expired, {plain});
  pass_on(second, Departure::maxlen);
  EXPECT_TRUE(gateway.queues[first].ready.empty());
  EXPECT_EQ(finished, 2);
}

TEST_F(Forwarding, AMissingExchangeDropsTheMessages) {
  forward(registry.add_queue("work", {{"x-dead-letter-exchange", "gone"}}), Departure::rejected,
          {plain});
  EXPECT_EQ(finished, 1);
  EXPECT_TRUE(gateway.queues.empty());
}

TEST_F(Forwarding, HiddenKeysRouteADeadLetterToo) {
  const QueueId work = registry.add_queue("work", {{"x-dead-letter-exchange", "amq.direct"}});
  const QueueId audit = registry.add_queue("audit");
  registry.bind("amq.direct", "audit", "secret");
  const amqp::Table headers{{"BCC", amqp::Value::array({"secret"})}};
  forward(work, Departure::rejected, {{"from", "key", stored_form({.headers = headers}), "body"}});
  const std::string_view stored = gateway.queues[audit].front().properties;
  EXPECT_TRUE(needs_delivered_form(stored));
  EXPECT_EQ(delivered_form(stored).find("secret"), std::string::npos);
}

TEST_F(Forwarding, OnlyWhatWasRefusedIsTriedAgain) {
  const QueueId work = registry.add_queue("work", {{"x-dead-letter-exchange", "amq.fanout"}});
  const QueueId roomy = registry.add_queue("roomy");
  const QueueId full = registry.add_queue("full");
  registry.bind("amq.fanout", "roomy");
  registry.bind("amq.fanout", "full");
  gateway.queues[full].capacity = 1;
  MessageView second = plain;
  second.body = "second";
  forward(work, Departure::rejected, {plain, second});
  EXPECT_EQ(finished, 0);

  gateway.queues[full].capacity = 9;
  clock.time = forwarder.end_turn();
  turn();
  EXPECT_EQ(finished, 1);
  EXPECT_EQ(gateway.queues[roomy].bodies(), (Texts{"body", "second"}));
  EXPECT_EQ(gateway.queues[full].bodies(), (Texts{"body", "second"}));
}

TEST_F(Forwarding, AQueueThatDeadLettersItsRefusalsIsOfferedAMessageOnce) {
  const QueueId full = registry.add_queue("full", {{"x-overflow", "reject-publish-dlx"}});
  gateway.queues[full].capacity = 0;
  forward(add_source("work", "full"), Departure::rejected, {plain});
  EXPECT_EQ(finished, 1);
  EXPECT_EQ(forwarder.end_turn(), never);
}

TEST_F(Forwarding, RetriesEndWithTheirSource) {
  gateway.queues[registry.add_queue("grave")].down = true;
  const QueueId work = add_source("work", "grave");
  forward(work, Departure::rejected, {plain});
  registry.must(definitions::DeleteQueue{work});
  clock.time = forwarder.end_turn();
  turn();
  EXPECT_EQ(finished, 1);
}

TEST_F(Forwarding, AReleasedMessageKeepsItsExpirationAndShowsItsDelay) {
  registry.must(definitions::DeclareExchange{.vhost = "/",
                                             .name = "later",
                                             .type = "x-delayed-message",
                                             .arguments = {{"x-delayed-type", "direct"}}});
  const QueueId work = registry.add_queue("work");
  registry.bind("later", "work", "key");
  const std::string properties =
      amqp::Properties{.headers = amqp::Table{{"x-delay", 500}}, .expiration = "30"}.to_bytes();
  forward(registry.catalog().delay_queue("/", "later")->record.id, Departure::delay_over,
          {{"later", "key", properties, "body"}});
  EXPECT_EQ(header_in(work, "x-delay"), "-500");
  EXPECT_FALSE(properties_in(work).headers->contains("x-death"));
  EXPECT_EQ(gateway.queues[work].publications[0].ttl_ms, 30);
}

}  // namespace
}  // namespace warren::publishing
