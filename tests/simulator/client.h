#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "simulator/ledger.h"

namespace warren::sim {

struct Outgoing {
  std::uint32_t count = 1;
  std::size_t body_bytes = 16;
  bool persistent = true;
  std::uint8_t priority = 0;
  std::optional<std::uint64_t> ttl_ms;
};

// What a connection does with its shard's gateway. It acts only while the shard serves, in a turn
// of its own a moment after the call, and ends with the shard's other clients. It must outlive the
// last step of the world.
class Client final : queue::ConsumerListener {
 public:
  struct Received {
    Serial serial;
    MessageId id;
    bool redelivered;
    std::uint32_t times_returned;
  };

  Client(Cluster& cluster, Ledger& ledger, Machine machine, ShardIndex shard = {});

  Machine machine() const { return machine_; }
  ShardIndex shard_index() const { return shard_; }
  bool is_connected() const;
  // Connected, and its node has not been marked down since it connected.
  bool is_survivor() const;

  void publish(QueueId queue, const Outgoing& outgoing = {});
  std::size_t unanswered() const { return unanswered_; }
  std::size_t confirmed() const { return confirmed_; }
  std::size_t nacked() const { return nacked_; }

  // One consumer at a time. With `acks`, it settles each message at once.
  void consume(QueueId queue, std::uint64_t prefetch, bool acks = false,
               queue::ConsumerTerms terms = {});
  bool is_consuming() const { return consumer_.has_value(); }
  queue::ConsumerId consumer() const { return consumer_.value(); }
  QueueId queue() const { return queue_; }
  // Takes effect here at once, so that deliveries already on their way have to be handed back.
  void set_prefetch(std::uint64_t prefetch);
  // The oldest `count` of what it holds.
  void settle(queue::Settlement settlement, std::size_t count = SIZE_MAX);
  void reject_if_from(QueueId queue, std::size_t count);
  // Cancels, and returns what it holds.
  void close_channel();
  const std::vector<Received>& received() const { return received_; }
  std::vector<Serial> received_serials() const;

  // Runs the world until the queue answers.
  queue::Answer ask(QueueId queue, queue::Question question);

 private:
  class Confirms;

  shard::Shard& shard() const { return cluster_.shard(machine_, shard_); }
  void act(const std::function<void()>& action);
  void settle_now(queue::Settlement settlement, std::size_t count);
  void close_channel_now();
  void allow();
  void on_published(QueueId queue, Serial first, std::uint32_t count, std::uint32_t accepted);

  void on_started(queue::Outcome outcome) override;
  std::uint32_t on_delivery(const queue::Delivery& delivery) override;
  void on_ended() override;

  Cluster& cluster_;
  Ledger& ledger_;
  Machine machine_;
  ShardIndex shard_;
  controller::Replica node_;
  std::uint64_t view_index_;
  std::uint64_t closings_;

  std::size_t unanswered_ = 0;
  std::size_t confirmed_ = 0;
  std::size_t nacked_ = 0;

  std::optional<queue::ConsumerId> consumer_;
  QueueId queue_{};
  std::uint64_t prefetch_ = 0;
  bool acks_ = false;
  std::deque<Received> held_;
  std::vector<Received> received_;
};

}  // namespace warren::sim
