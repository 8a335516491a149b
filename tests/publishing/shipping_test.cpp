#include <gtest/gtest.h>

#include "base/random.h"
#include "publishing/fakes.h"
#include "publishing/ledger.h"
#include "publishing/outbox.h"
#include "publishing/router.h"
#include "publishing/stored_properties.h"

namespace warren::publishing {
namespace {

using Ids = std::vector<QueueId>;

class Shipping : public testing::Test {
 protected:
  void add(std::string_view body, const Ids& queues, const Handling& handling = {}) {
    outbox.add({"", "key", amqp::no_properties, body}, handling, queues);
  }
  void send() { ledger->send(outbox.pack(registry.catalog()), true); }
  std::vector<Stretch> outcomes() {
    gateway.run();
    std::vector<Stretch> collected;
    ledger->collect(collected);
    return collected;
  }
  const std::vector<queue::Publication>& sent_to(QueueId queue) {
    return gateway.queues[queue].publications;
  }

  FakeRegistry registry;
  FakeGateway gateway{registry};
  QueueId a = registry.add_queue("a");
  QueueId b = registry.add_queue("b");
  QueueId c = registry.add_queue("c");
  Outbox outbox;
  std::shared_ptr<Ledger> ledger = std::make_shared<Ledger>(gateway, [] {});
};

TEST_F(Shipping, AlternatingTargetsStillGetOneBatchEach) {
  for (const char* body : {"1", "2", "3"}) {
    add(body, {a, c});
    add(body, {b, c});
  }
  send();
  for (const QueueId queue : {a, b, c}) EXPECT_EQ(sent_to(queue).size(), 1);
  EXPECT_EQ(gateway.queues[a].bodies(), (Texts{"1", "2", "3"}));
  EXPECT_EQ(gateway.queues[c].bodies(), (Texts{"1", "1", "2", "2", "3", "3"}));
}

TEST_F(Shipping, QueuesWithTheSameMessagesShareTheirBytes) {
  add("1", {a, b, c});
  add("2", {a, c});
  send();
  EXPECT_EQ(sent_to(a)[0].batch.bytes.data(), sent_to(c)[0].batch.bytes.data());
  EXPECT_EQ(gateway.queues[b].bodies(), Texts{"1"});
}

TEST_F(Shipping, PrioritySplitsBatchesOnlyForPriorityQueues) {
  const QueueId ranked = registry.add_queue("ranked", {{"x-max-priority", 2}});
  for (const std::uint8_t priority : {0, 9, 0, 2}) add("m", {a, ranked}, {.priority = priority});
  add("m", {a}, {.persistent = true});
  add("m", {a}, {.persistent = true, .ttl_ms = 5});
  send();
  ASSERT_EQ(sent_to(ranked).size(), 2);
  EXPECT_EQ(sent_to(ranked)[0].priority, 2);
  EXPECT_EQ(sent_to(ranked)[0].batch.count, 2);
  ASSERT_EQ(sent_to(a).size(), 3);
  EXPECT_EQ(sent_to(a)[0].batch.count, 4);
  EXPECT_TRUE(sent_to(a)[1].persistent);
  EXPECT_EQ(sent_to(a)[2].ttl_ms, 5);
}

TEST_F(Shipping, BatchesAreBoundedAndExactlySized) {
  const std::string body(10'000, 'x');
  for (int count = 0; count < 100; ++count) add(body, {a});
  send();
  EXPECT_EQ(gateway.queues[a].ready.size(), 100);
  for (const queue::Publication& publication : sent_to(a)) {
    EXPECT_LE(publication.batch.bytes.size(), Outbox::batch_bytes_max);
    EXPECT_EQ(publication.batch.bytes.size(), publication.batch.bytes.pinned_bytes());
  }
}

TEST_F(Shipping, OutcomesWaitForEarlierShipments) {
  gateway.commits[a].held = true;
  add("slow", {a});
  send();
  add("quick", {b});
  add("nowhere", {});
  send();
  EXPECT_TRUE(outcomes().empty());
  gateway.commits[a].held = false;
  EXPECT_EQ(outcomes(), (std::vector<Stretch>{{3, true}}));
  EXPECT_EQ(ledger->open_bytes(), 0);
}

TEST_F(Shipping, AMessageIsRefusedExactlyWhenOneOfItsQueuesRefusesIt) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    std::map<QueueId, std::size_t> room;
    for (const QueueId queue : {a, b, c}) {
      gateway.queues[queue] = {.capacity = room[queue] = random.below(20)};
    }
    std::vector<bool> expected;
    for (int count = 0; count < 30; ++count) {
      Ids queues{a, b, c};
      std::erase_if(queues, [&](QueueId /*queue*/) { return random.one_in(2); });
      expected.push_back(true);
      for (const QueueId queue : queues) {
        if (room[queue] == 0) expected.back() = false;
        room[queue] -= room[queue] == 0 ? 0 : 1;
      }
      add("m", queues, {.persistent = random.one_in(5)});
      if (random.one_in(10)) send();
    }
    send();
    std::vector<bool> got;
    for (const Stretch stretch : outcomes()) got.insert(got.end(), stretch.count, stretch.accepted);
    ASSERT_EQ(got, expected) << "seed " << seed;
  }
}

class Routing : public Shipping {
 protected:
  // The queues' names, or the refusal.
  std::string route(std::string_view exchange, std::string_view key,
                    const amqp::Properties& properties = {}) {
    router.use(registry.catalog());
    const Verdict verdict = router.route({exchange, key, properties.to_bytes(), "body"});
    if (!verdict) return amqp::reply_text(verdict.error());
    std::string names;
    for (const QueueId id : router.queues()) names += registry.catalog().queue(id)->record.name;
    return names;
  }

  Router router{"guest", "/"};
};

TEST_F(Routing, ARememberedRouteFollowsTheCatalog) {
  EXPECT_EQ(route("amq.direct", "k"), "");
  registry.bind("amq.direct", "b", "k");
  EXPECT_EQ(route("amq.direct", "k"), "b");
  registry.permit(".*", "^$", ".*");
  EXPECT_EQ(route("amq.direct", "k"),
            "ACCESS_REFUSED - write access to exchange 'amq.direct' in vhost '/' refused for user "
            "'guest'");
}

TEST_F(Routing, ARememberedRouteFollowsTheHeaders) {
  registry.bind("amq.headers", "a", "", {{"kind", "a"}});
  EXPECT_EQ(route("amq.headers", "", {.headers = amqp::Table{{"kind", "a"}}}), "a");
  EXPECT_EQ(route("amq.headers", "", {.headers = amqp::Table{{"kind", "b"}}}), "");
  EXPECT_EQ(route("", "a", {.headers = amqp::Table{{"CC", amqp::Value::array({"b"})}}}), "ab");
  EXPECT_EQ(route("", "a"), "a");
}

TEST_F(Routing, TopicPermissionsAreCheckedForEveryNewKey) {
  registry.must(definitions::SetTopicPermissions{{"guest", "/", "amq.topic", "^ok", ".*"}});
  EXPECT_EQ(route("amq.topic", "ok.1"), "");
  EXPECT_TRUE(route("amq.topic", "no").starts_with("ACCESS_REFUSED - write access to topic 'no'"));
}

TEST_F(Routing, BccRoutesButIsNeverDelivered) {
  const amqp::Table headers{{"BCC", amqp::Value::array({"c"})}, {"kept", 1}};
  EXPECT_EQ(route("", "a", {.headers = headers}), "ac");
  const std::string_view stored = router.rewritten_properties().view();
  ASSERT_TRUE(needs_delivered_form(stored));
  EXPECT_EQ(delivered_form(stored),
            (amqp::Properties{.headers = amqp::Table{{"kept", 1}}}.to_bytes()));
}

TEST_F(Routing, BadPropertiesAreRefusedInRabbitMqsWords) {
  const auto refusal = [this](const amqp::Properties& properties) {
    return route("", "a", properties).substr(std::string_view("PRECONDITION_FAILED - ").size());
  };
  EXPECT_EQ(refusal({.expiration = ""}), "invalid expiration '': no_integer");
  EXPECT_EQ(refusal({.expiration = "-1"}), "invalid expiration '-1': {value_negative,-1}");
  EXPECT_EQ(refusal({.expiration = "1.5"}), "invalid expiration '1.5': {leftover_string,\".5\"}");
  EXPECT_EQ(refusal({.expiration = "99999999999999999999"}),
            "invalid expiration '99999999999999999999': {value_too_large,99999999999999999999}");
  EXPECT_EQ(refusal({.user_id = "admin"}),
            "user_id property set to 'admin' but authenticated user was 'guest'");
  EXPECT_EQ(refusal({.reply_to = reply_queue}), "fast reply consumer does not exist");
  EXPECT_EQ(refusal({.headers = amqp::Table{{"CC", "b"}}}),
            "invalid message: {unacceptable_type_in_header,\"CC\",longstr}");
}

}  // namespace
}  // namespace warren::publishing
