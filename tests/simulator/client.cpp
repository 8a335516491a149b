#include "simulator/client.h"

#include "replication/placement_rules.h"

namespace warren::sim {

class Client::Confirms final : public queue::PublishListener {
 public:
  Confirms(Client& client, QueueId queue, std::uint32_t count)
      : client_(client), queue_(queue), count_(count) {}

  void on_published(std::uint64_t token, std::uint32_t accepted) override {
    client_.on_published(queue_, token, count_, accepted);
  }

 private:
  Client& client_;
  QueueId queue_;
  std::uint32_t count_;
};

Client::Client(Cluster& cluster, Ledger& ledger, Machine machine, ShardIndex shard)
    : cluster_(cluster),
      ledger_(ledger),
      machine_(machine),
      shard_(shard),
      node_(cluster.replica(machine)),
      view_index_(cluster.shard(machine, shard).view().index()),
      closings_(cluster.closings(machine, shard)) {}

bool Client::is_connected() const {
  return cluster_.world().is_running(machine_) && cluster_.replica(machine_) == node_ &&
         cluster_.closings(machine_, shard_) == closings_;
}

bool Client::is_survivor() const {
  return is_connected() && cluster_.view().has_run_since(node_, view_index_);
}

void Client::act(const std::function<void()>& action) {
  if (!cluster_.world().is_running(machine_) || cluster_.replica(machine_) != node_) return;
  cluster_.world().post(machine_, shard_, [this, action] {
    if (!is_connected()) return close_channel_now();
    if (shard().serving()) action();
  });
}

void Client::publish(QueueId queue, const Outgoing& outgoing) {
  act([=, this] {
    const std::string properties{0x10, 0, outgoing.persistent ? '\2' : '\1'};
    std::vector<std::string> bodies;
    Serial last = 0;
    for (std::uint32_t i = 0; i < outgoing.count; ++i) {
      last = ledger_.on_publish(*this, queue, outgoing.persistent, outgoing.priority,
                                outgoing.body_bytes);
      bodies.push_back(ledger_.body_of(last));
    }
    std::vector<MessageView> messages;
    messages.reserve(bodies.size());
    for (const std::string& body : bodies) messages.push_back({"", "key", properties, body});
    unanswered_ += outgoing.count;
    shard().gateway().publish(
        queue, {Batch::of(messages), outgoing.persistent, outgoing.priority, outgoing.ttl_ms},
        std::make_shared<Confirms>(*this, queue, outgoing.count), last + 1 - outgoing.count);
  });
}

void Client::on_published(QueueId queue, Serial first, std::uint32_t count,
                          std::uint32_t accepted) {
  cluster_.observe(machine_, shard_);
  unanswered_ -= count;
  confirmed_ += accepted;
  nacked_ += count - accepted;
  const definitions::Queue* known = shard().registry().catalog().queue(queue);
  if (known == nullptr) return;
  const replication::ClusterView& view = shard().view();
  const bool is_down = replication::is_down(
      known->record.durable, view.placement(queue, known->record.first_placement), view);
  for (std::uint32_t i = 0; i < count; ++i) {
    if (i < accepted) {
      ledger_.on_confirm(first + i);
    } else {
      ledger_.on_nack(*this, first + i, is_down);
    }
  }
}

void Client::consume(QueueId queue, std::uint64_t prefetch, bool acks, queue::ConsumerTerms terms) {
  act([=, this] {
    close_channel_now();
    queue_ = queue;
    prefetch_ = prefetch;
    acks_ = acks;
    consumer_ = shard().gateway().consume(queue, terms, *this);
    allow();
  });
}

void Client::set_prefetch(std::uint64_t prefetch) {
  act([=, this] {
    prefetch_ = prefetch;
    allow();
  });
}

void Client::allow() {
  constexpr std::uint64_t window_bytes = 8 << 10;
  if (!consumer_) return;
  shard().gateway().allow(*consumer_, prefetch_ - std::min<std::uint64_t>(prefetch_, held_.size()),
                          window_bytes);
}

void Client::on_started(queue::Outcome outcome) {
  if (outcome != queue::Outcome::ok) on_ended();
}

void Client::on_ended() {
  cluster_.observe(machine_, shard_);
  consumer_.reset();
  ledger_.on_consumer_ended(*this);
}

std::uint32_t Client::on_delivery(const queue::Delivery& delivery) {
  cluster_.observe(machine_, shard_);
  std::uint32_t taken = 0;
  for (const MessageView message : delivery.run.batch) {
    if (held_.size() >= prefetch_ || !is_connected()) break;
    const MessageId id = delivery.run.first + taken++;
    const Serial serial =
        ledger_.on_delivery(*this, queue_, id, message.body, delivery.redelivered);
    received_.push_back({serial, id, delivery.redelivered, delivery.times_returned});
    held_.push_back(received_.back());
  }
  if (!is_connected()) {
    close_channel_now();
  } else {
    settle_now(queue::Settlement::ack, acks_ ? SIZE_MAX : 0);
  }
  return taken;
}

void Client::settle(queue::Settlement settlement, std::size_t count) {
  act([=, this] { settle_now(settlement, count); });
}

void Client::reject_if_from(QueueId queue, std::size_t count) {
  act([=, this] { settle_now(queue::Settlement::reject, queue == queue_ ? count : 0); });
}

void Client::settle_now(queue::Settlement settlement, std::size_t count) {
  for (; count > 0 && !held_.empty(); --count, held_.pop_front()) {
    ledger_.on_settle(*this, queue_, held_.front().serial, settlement);
    shard().gateway().settle(queue_, {held_.front().id, 1}, settlement);
  }
  allow();
}

void Client::close_channel() {
  if (!cluster_.world().is_running(machine_) || cluster_.replica(machine_) != node_) return;
  cluster_.world().post(machine_, shard_, [this] { close_channel_now(); });
}

void Client::close_channel_now() {
  if (consumer_) shard().gateway().cancel(*std::exchange(consumer_, std::nullopt), {});
  settle_now(queue::Settlement::requeue, SIZE_MAX);
}

std::vector<Serial> Client::received_serials() const {
  std::vector<Serial> serials;
  serials.reserve(received_.size());
  for (const Received& one : received_) serials.push_back(one.serial);
  return serials;
}

queue::Answer Client::ask(QueueId queue, queue::Question question) {
  std::optional<queue::Answer> answer;
  cluster_.world().post(machine_, shard_, [&] {
    shard().gateway().ask(queue, question, [&](queue::Answer given) { answer = std::move(given); });
  });
  WARREN_CHECK(cluster_.world().run_until([&] { return answer.has_value(); }));
  return *answer;
}

}  // namespace warren::sim
