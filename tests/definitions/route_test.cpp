#include "definitions/fixture.h"

namespace warren::definitions {
namespace {

class Routing : public Definitions {
 protected:
  Routing() {
    for (const char* name : {"a", "b"}) must(queue(name));
  }
};

TEST_F(Routing, TheDefaultExchangeRoutesByNameOnEveryKey) {
  const std::vector<std::string_view> copies = {"b", "a", "missing"};
  EXPECT_EQ(routed("", {"a"}), Names{"a"});
  EXPECT_EQ(routed("", {"a", copies}), (Names{"a", "b"}));
  EXPECT_TRUE(route.depends_on_keys_only);
}

TEST_F(Routing, ACycleOfExchangesGivesEachQueueOneCopy) {
  must(exchange("x"));
  must(exchange("y"));
  for (const auto& binding : {to_exchange("x", "y"), to_exchange("y", "x"), to_exchange("x", "x"),
                              to_queue("x", "a"), to_queue("y", "a"), to_queue("y", "b")}) {
    must(Bind{binding});
  }
  EXPECT_EQ(routed("x"), (Names{"a", "b"}));
  must(DeleteExchange{"/", "y"});
  EXPECT_EQ(routed("x"), Names{"a"});
}

TEST_F(Routing, TheAlternateTakesOnlyWhatNoBindingMatches) {
  must(exchange("x", "direct", {{"alternate-exchange", "amq.fanout"}}));
  must(exchange("dead-end"));
  must(Bind{to_queue("amq.fanout", "b")});
  must(Bind{to_queue("x", "a", "k")});
  must(Bind{to_exchange("x", "dead-end")});
  EXPECT_EQ(routed("x", {"k"}), Names{"a"});
  EXPECT_EQ(routed("x", {"other"}), Names{"b"});
  EXPECT_EQ(routed("x", {""}), Names{});
}

TEST_F(Routing, APolicyGivesAnAlternateUnlessTheArgumentDoes) {
  must(exchange("plain"));
  must(exchange("own", "direct", {{"alternate-exchange", ""}}));
  must(Bind{to_queue("amq.fanout", "b")});
  must(policy("p", {{"alternate-exchange", "amq.fanout"}}));
  EXPECT_EQ(routed("plain", {"a"}), Names{"b"});
  EXPECT_EQ(routed("own", {"a"}), Names{"a"});
  EXPECT_EQ(routed("", {"missing"}), Names{});
  must(ClearPolicy{"/", "p"});
  EXPECT_EQ(routed("plain", {"a"}), Names{});
}

TEST_F(Routing, ARouteThroughAHeadersExchangeCannotBeCached) {
  must(Bind{to_exchange("amq.direct", "amq.match")});
  must(Bind{to_queue("amq.match", "a", "", {{"colour", "red"}})});
  EXPECT_EQ(routed("amq.direct", {.headers = amqp::Table{{"colour", "red"}}}), Names{"a"});
  EXPECT_FALSE(route.depends_on_keys_only);
  EXPECT_EQ(routed("amq.direct", {"other"}), Names{});
  EXPECT_TRUE(route.depends_on_keys_only);
}

TEST_F(Routing, ADelayedMessageWaitsInAHiddenQueueAndThenRoutesByType) {
  must(exchange("later", "x-delayed-message", {{"x-delayed-type", "topic"}}));
  const QueueId hidden = effects.added_queues.at(0);
  EXPECT_EQ(catalog.queue(hidden)->settings.mirroring.mode, MirrorMode::all);
  EXPECT_EQ(catalog.queue("/", "later"), nullptr);
  must(queue("later"));
  must(Bind{to_queue("later", "later", "k.*")});

  const amqp::Table headers{{"x-delay", 5000}};
  const routing::Envelope message{.routing_key = "k.1", .headers = headers};
  routed("later", message);
  EXPECT_EQ(route.queues, std::vector{hidden});
  catalog.route_released(*catalog.exchange("/", "later"), message, route);
  EXPECT_EQ(route.queues, std::vector{id_of("later")});
  routed("later", {"k.1"});
  EXPECT_EQ(route.queues, std::vector{id_of("later")});
  EXPECT_FALSE(route.depends_on_keys_only);

  must(DeleteExchange{"/", "later"});
  EXPECT_EQ(effects.removed_queues, std::vector{hidden});
}

TEST(Delay, IsAnyPositiveNumberUpToTenYears) {
  const auto delay = [](const amqp::Value& value) {
    return delay_ms_of(amqp::Table{{"x-delay", value}});
  };
  EXPECT_EQ(delay(5'000'000'000), 5'000'000'000U);
  EXPECT_EQ(delay("250"), 250U);
  EXPECT_EQ(delay(2.5), 2U);
  EXPECT_EQ(delay(1e300), duration_ms_max);
  for (const amqp::Value& none : std::vector<amqp::Value>{0, -5, "soon", "5s", true}) {
    EXPECT_EQ(delay(none), std::nullopt);
  }
}

}  // namespace
}  // namespace warren::definitions
