#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "amqp/methods.h"
#include "session/consumer.h"
#include "session/refusals.h"
#include "session/reports.h"

namespace warren::session {

// A channel's consumers, and the prefetch that they share.
class Consumers {
 public:
  explicit Consumers(Channel& channel) : channel_(channel) {}

  Verdict on(const amqp::BasicQos& method);
  Verdict on(const amqp::BasicConsume& method);
  Verdict on(const amqp::BasicCancel& method);

  void destroy(const Consumer& consumer);
  void cancel_all();
  // Whether the user may still read every queue that is being consumed.
  Verdict check_access() const;
  void add_to(ChannelReport& report) const;
  std::size_t count() const { return by_tag_.size(); }
  bool reads(QueueId queue) const;

  // What the global prefetch has left.
  std::uint64_t shared_credit() const;
  void await_credit(Consumer& consumer);
  void on_taken(std::uint64_t count) { held_ += count; }
  void on_settled(queue::ConsumerId id, std::uint64_t count);
  // Hands out the shared credit, and returns when to do so again.
  Instant advance(Instant now);

 private:
  struct ReplyConsumer {
    std::string tag;
    std::string address;
  };

  Verdict consume_queue(const amqp::BasicConsume& method, std::string tag);
  Verdict consume_replies(const amqp::BasicConsume& method, std::string tag);
  void cancel_replies();
  void set_shared_prefetch(std::uint16_t count);

  Channel& channel_;
  std::map<queue::ConsumerId, std::unique_ptr<Consumer>> by_id_;
  std::map<std::string_view, Consumer*> by_tag_;
  std::optional<ReplyConsumer> reply_consumer_;

  std::uint16_t own_prefetch_ = 0;  // For each consumer that starts from now on.
  std::uint16_t shared_prefetch_ = 0;
  std::uint64_t held_ = 0;  // Also by consumers that have ended.
  Rota<Consumer> awaiting_credit_;
};

}  // namespace warren::session
