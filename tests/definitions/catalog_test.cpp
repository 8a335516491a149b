#include <map>

#include "base/random.h"
#include "definitions/fixture.h"

namespace warren::definitions {
namespace {

class Applying : public Definitions {
 protected:
  Request random_request(Random& random) {
    const auto name = [&] { return std::to_string(random.below(5)); };
    const Names types = {"direct",           "fanout", "topic", "headers", "x-consistent-hash",
                         "x-delayed-message"};
    BindingRecord binding = to_queue("", "", "1");
    binding.source = name();
    binding.destination = name();
    if (random.one_in(3)) binding.destination_kind = ResourceKind::exchange;
    DeclareExchange declare =
        exchange(binding.source, types[random.below(types.size())], {{"x-delayed-type", "topic"}});
    declare.auto_delete = random.one_in(2);
    const std::vector<Request> choices = {
        declare,
        declare,
        queue(binding.destination),
        Bind{binding},
        Bind{binding},
        Bind{binding},
        Unbind{binding},
        DeleteExchange{"/", name()},
        DeleteQueue{QueueId{random.below(30)}},
        policy(binding.source, {{"alternate-exchange", name()}, {"max-length", random.below(3)}}),
        ClearPolicy{"/", name()},
    };
    return choices[random.below(choices.size())];
  }

  // A booting node gets all the records as one edit, in any order.
  void expect_the_same_after_a_boot(std::vector<Record> records, Random& random) {
    for (std::size_t i = 1; i < records.size(); ++i) {
      std::swap(records[i], records[random.below(i + 1)]);
    }
    Catalog booted;
    EXPECT_EQ(booted.apply({.put = std::move(records)}).added_queues, catalog.queue_ids());
    EXPECT_EQ(booted.records(), catalog.records());
    for (const QueueId id : catalog.queue_ids()) {
      EXPECT_EQ(booted.queue(id)->settings, catalog.queue(id)->settings);
    }
    for (const Exchange* from : catalog.exchanges("/")) {
      Route after_boot;
      booted.route(*booted.exchange("/", from->record.name), {"1"}, after_boot);
      routed(from->record.name, {"1"});
      EXPECT_EQ(after_boot.queues, route.queues);
    }
  }
};

TEST_F(Applying, RandomHistoriesMatchABootFromTheirRecords) {
  Random random(3);
  std::map<std::string, Record> stored;
  for (int step = 0; step < 1500 && !HasFailure(); ++step) {
    for (const Record& record : last_edit.erased) ASSERT_EQ(stored.erase(key_of(record)), 1U);
    for (const Record& record : last_edit.put) stored[key_of(record)] = record;
    last_edit = {};
    if (step % 10 == 0) {
      std::vector<Record> records;
      records.reserve(stored.size());
      for (const auto& [key, record] : stored) records.push_back(record);
      expect_the_same_after_a_boot(records, random);
    }
    attempt(random_request(random));
    for (const BindingRecord* binding : catalog.bindings("/")) {
      ASSERT_NE(catalog.exchange("/", binding->source), nullptr);
    }
  }
}

TEST_F(Applying, AQueueWithAnotherIdIsAnotherQueue) {
  must(queue("q"));
  must(Bind{to_queue("amq.fanout", "q")});
  const QueueRecord first = catalog.queue("/", "q")->record;
  effects = catalog.apply({.erased = {first}, .put = {first}});
  EXPECT_TRUE(effects.added_queues.empty() && effects.removed_queues.empty() &&
              effects.changed_queues.empty());

  QueueRecord second = first;
  second.id = QueueId{77};
  effects = catalog.apply({.put = {second}});
  EXPECT_EQ(effects.removed_queues, std::vector{first.id});
  EXPECT_EQ(effects.added_queues, std::vector{second.id});
  routed("amq.fanout");
  EXPECT_EQ(route.queues, std::vector{second.id});
}

TEST_F(Applying, ADanglingBindingRoutesOnlyWhileBothEndsExist) {
  catalog.apply({.put = {to_queue("x", "q")}});
  must(exchange("x"));
  EXPECT_EQ(routed("x"), Names{});
  must(queue("q"));
  EXPECT_EQ(routed("x"), Names{"q"});
  catalog.apply({.erased = {catalog.queue("/", "q")->record}});
  EXPECT_EQ(routed("x"), Names{});
}

TEST_F(Applying, DeletingAVhostLeavesNothingOfIt) {
  must(AddUser{{"u"}});
  must(SetPermissions{{"u", "/"}});
  must(SetTopicPermissions{{"u", "/", "amq.topic"}});
  must(policy("p", {{"max-length", 1}}));
  must(queue("q"));
  must(exchange("x", "x-delayed-message", {{"x-delayed-type", "direct"}}));
  must(Bind{to_queue("x", "q")});
  const std::uint64_t version = catalog.version();

  must(DeleteVhost{"/"});
  EXPECT_EQ(catalog.records(), std::vector<Record>{UserRecord{"u"}});
  EXPECT_EQ(effects.removed_queues.size(), 2U);
  EXPECT_TRUE(effects.access_changed);
  EXPECT_GT(catalog.version(), version);
  EXPECT_EQ(attempt(queue("q")), "NOT_FOUND - Virtual host '/' does not exist");
}

TEST_F(Applying, AddingAVhostAgainKeepsItsSettings) {
  must(SetTracing{"/", true});
  must(AddVhost{"/"});
  EXPECT_TRUE(last_edit.empty());
  EXPECT_TRUE(catalog.vhost("/")->tracing);
}

}  // namespace
}  // namespace warren::definitions
