#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "base/log.h"
#include "definitions/planner.h"
#include "io/clock.h"
#include "queue/gateway.h"
#include "registry/registry.h"

// A shard's registry and queues, in memory. Answers wait until `run`, or until a test lets them go.
namespace warren::publishing {

using Texts = std::vector<std::string>;

struct FakeClock final : io::Clock {
  Instant now() const override { return time; }
  WallMillis wall_millis() const override { return 1'700'000'000'000; }
  Instant time = Instant() + 1h;
};

class Chores {
 public:
  bool held = false;
  void add(std::function<void()> chore) { chores_.push_back(std::move(chore)); }
  bool run() {
    if (held || chores_.empty()) return false;
    for (const auto& chore : std::exchange(chores_, {})) chore();
    return true;
  }

 private:
  std::vector<std::function<void()>> chores_;
};

// Starts with the vhost "/" and the user "guest", who may do anything there.
class FakeRegistry final : public registry::Registry {
 public:
  FakeRegistry() {
    log::set_level(log::Level::off);
    must(definitions::AddVhost{"/"});
    must(definitions::AddUser{{"guest", definitions::hash_password("guest", 1)}});
    permit(".*", ".*", ".*");
  }

  const definitions::Catalog& catalog() const override { return catalog_; }
  void submit(definitions::Request request, std::function<void(registry::Outcome)> done) override {
    answers.add([this, request = std::move(request), done = std::move(done)] {
      const registry::Outcome outcome = apply(request);
      if (done) done(outcome);
    });
  }

  void must(const definitions::Request& request) {
    const registry::Outcome outcome = apply(request);
    EXPECT_TRUE(outcome) << outcome.error().text;
  }
  void permit(const std::string& configure, const std::string& write, const std::string& read) {
    must(definitions::SetPermissions{{"guest", "/", configure, write, read}});
  }
  QueueId add_queue(const std::string& name, const amqp::Table& arguments = {}) {
    must(definitions::DeclareQueue{
        .vhost = "/", .name = name, .durable = true, .arguments = arguments});
    return catalog_.queue("/", name)->record.id;
  }
  void bind(const std::string& exchange, const std::string& queue, const std::string& key = "",
            const amqp::Table& arguments = {}) {
    must(definitions::Bind{
        {"/", exchange, definitions::ResourceKind::queue, queue, key, arguments}});
  }

  Chores answers;
  std::function<void(const definitions::Effects&)> on_change = [](const auto& /*effects*/) {};

 private:
  registry::Outcome apply(const definitions::Request& request) {
    const definitions::PlanContext context{
        [this](const auto& /*queue*/) { return QueueId{++queues_made_}; },
        [](const auto&... /*queue*/) { return controller::Placement{}; }};
    const auto edit = definitions::plan(catalog_, request, context);
    if (!edit) return edit.error();
    on_change(catalog_.apply(*edit));
    return {};
  }

  definitions::Catalog catalog_;
  std::uint64_t queues_made_ = 0;
};

struct FakeQueue {
  struct Message {
    Batch batch;
    std::uint32_t times_returned = 0;
  };

  Texts bodies() const {
    Texts texts;
    for (const auto& [id, message] : ready) texts.emplace_back((*message.batch.begin()).body);
    return texts;
  }
  MessageView front() const { return *ready.begin()->second.batch.begin(); }

  std::uint32_t take_in(const queue::Publication& publication) {
    publications.push_back(publication);
    std::uint32_t accepted = 0;
    for (Batch rest = publication.batch; !down && rest.count > 0 && ready.size() < capacity;
         ++accepted) {
      ready[MessageId{0, ++last_offset}] = {rest.take_front(1)};
    }
    return accepted;
  }

  // The longest run from the front that these limits allow.
  queue::Delivery hand_out(std::uint64_t count_max, std::uint64_t bytes_max) {
    const MessageId first = ready.begin()->first;
    const std::uint32_t times_returned = ready.begin()->second.times_returned;
    std::vector<MessageView> views;
    for (std::uint64_t bytes = 0; views.size() < count_max && bytes < bytes_max;) {
      const auto next = ready.find(first + views.size());
      if (next == ready.end() || next->second.times_returned != times_returned) break;
      views.push_back(*held.insert(ready.extract(next)).position->second.batch.begin());
      bytes += views.back().packed_bytes();
    }
    return {{first, Batch::of(views)}, times_returned != 0, counts_returns ? times_returned : 0};
  }

  void settle(IdRange ids, queue::Settlement settlement) {
    ++settle_calls;
    for (MessageId id = ids.first; id < ids.end(); id = id + 1) {
      auto node = held.extract(id);
      ASSERT_TRUE(node) << "settled twice, or never delivered";
      if (settlement == queue::Settlement::requeue) ++node.mapped().times_returned;
      if (settlement >= queue::Settlement::requeue) ready.insert(std::move(node));
    }
  }

  std::size_t capacity = SIZE_MAX;
  bool down = false;
  bool counts_returns = false;
  std::map<MessageId, Message> ready;
  std::map<MessageId, Message> held;
  std::vector<queue::Publication> publications;
  std::uint64_t last_offset = 0;
  std::size_t settle_calls = 0;
};

class FakeGateway final : public queue::Gateway {
 public:
  explicit FakeGateway(FakeRegistry& registry) : registry_(registry) {}

  void publish(QueueId queue, queue::Publication publication,
               std::shared_ptr<queue::PublishListener> listener, std::uint64_t token) override {
    const std::uint32_t accepted = queues[queue].take_in(publication);
    commits[queue].add([listener = std::move(listener), token, accepted] {
      listener->on_published(token, accepted);
    });
  }
  queue::ConsumerId consume(QueueId queue, queue::ConsumerTerms /*terms*/,
                            queue::ConsumerListener& listener) override {
    consumers_[queue::ConsumerId{++consumers_made_}] = {queue, &listener};
    return queue::ConsumerId{consumers_made_};
  }
  void allow(queue::ConsumerId consumer, std::uint64_t messages, std::uint64_t bytes) override {
    consumers_.at(consumer).messages = messages;
    consumers_.at(consumer).bytes = bytes;
  }
  void cancel(queue::ConsumerId consumer, std::function<void()> done) override {
    consumers_.erase(consumer);
    if (done) answers.add(std::move(done));
  }
  void settle(QueueId queue, IdRange ids, queue::Settlement settlement) override {
    queues[queue].settle(ids, settlement);
  }
  void ask(QueueId queue, queue::Question question,
           std::function<void(queue::Answer)> done) override {
    answers.add([this, queue, question, done = std::move(done)] { done(answer(queue, question)); });
  }
  void get(QueueId queue, std::uint32_t count_max, std::function<void(queue::Answer)> done,
           bool /*no_ack*/) override {
    answers.add([this, queue, count_max, done = std::move(done)] {
      done(answer(queue, queue::Question::get, count_max));
    });
  }

  bool run() {
    bool worked = answers.run();
    for (auto& [queue, chores] : commits) worked = chores.run() || worked;
    for (auto entry = consumers_.begin(); entry != consumers_.end();) {
      const queue::ConsumerId id = (entry++)->first;
      worked = serve(id) || worked;
    }
    return worked;
  }

  std::map<QueueId, FakeQueue> queues;
  std::map<QueueId, Chores> commits;
  Chores answers;

 private:
  struct Consumer {
    QueueId queue{};
    queue::ConsumerListener* listener = nullptr;
    bool started = false;
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
  };

  bool serve(queue::ConsumerId id) {
    Consumer& consumer = consumers_.at(id);
    FakeQueue& source = queues[consumer.queue];
    if (!std::exchange(consumer.started, true)) {
      consumer.listener->on_started(queue::Outcome::ok);
      return true;
    }
    if (registry_.catalog().queue(consumer.queue) == nullptr) {
      consumers_.extract(id).mapped().listener->on_ended();
      return true;
    }
    if (source.ready.empty() || consumer.messages == 0 || consumer.bytes == 0) return false;
    const queue::Delivery delivery = source.hand_out(consumer.messages, consumer.bytes);
    const IdRange ids = delivery.run.ids();
    consumer.messages -= ids.count;
    consumer.bytes -= std::min<std::uint64_t>(consumer.bytes, delivery.run.batch.bytes.size());
    const std::uint32_t taken = consumer.listener->on_delivery(delivery);
    if (taken == ids.count) return true;
    consumer.messages = 0;
    source.settle({ids.first + taken, ids.count - taken}, queue::Settlement::unsend);
    return true;
  }

  queue::Answer answer(QueueId id, queue::Question question, std::uint32_t count_max = 1) {
    FakeQueue& asked = queues[id];
    if (registry_.catalog().queue(id) == nullptr) return {.outcome = queue::Outcome::deleted};
    if (asked.down) return {.outcome = queue::Outcome::down};
    queue::Answer result;
    if (question == queue::Question::get && !asked.ready.empty()) {
      result.delivery = asked.hand_out(count_max, UINT64_MAX);
    }
    result.ready = asked.ready.size();
    if (question == queue::Question::purge) asked.ready.clear();
    if (question == queue::Question::remove) registry_.must(definitions::DeleteQueue{id});
    return result;
  }

  FakeRegistry& registry_;
  std::map<queue::ConsumerId, Consumer> consumers_;
  std::uint64_t consumers_made_ = 0;
};

}  // namespace warren::publishing
