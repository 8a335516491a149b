#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "amqp/frame.h"
#include "amqp/methods.h"
#include "session/queue_set.h"
#include "session/refusals.h"
#include "session/unacked.h"

namespace warren::session {

class Channel;
class Consumer;

// The messages that a channel hands out, from their delivery tags to their settlement.
class Deliveries {
 public:
  explicit Deliveries(Channel& channel) : channel_(channel) {}

  // Comes before each basic.get. `input` starts with its frame, and holds what has arrived since.
  void foresee_gets(const amqp::Frame& frame, std::string_view input);
  Verdict on(const amqp::BasicGet& method);
  Verdict on(const amqp::BasicAck& method);
  Verdict on(const amqp::BasicNack& method);
  Verdict on(const amqp::BasicReject& method);
  Verdict on(const amqp::BasicRecover& method);
  Verdict on(const amqp::BasicRecoverAsync& method);

  // Repeats a get whose message found no room in the output, once there is some.
  void retry_get();

  // Before taking anything from a queue.
  void note_source(QueueId queue);
  void deliver(const Consumer& consumer, const queue::Delivery& delivery);
  void deliver_reply(std::string_view consumer_tag, const Batch& reply);

  // Tells the queue and the consumer at once.
  void settle(const Held& held, queue::Settlement settlement);
  // Undoes a settlement that a transaction held back.
  void restore(const Held& held);
  // Passes on what the input so far has settled.
  void flush();
  // Requeues everything, and makes the channel wait until the queues have done so.
  void release();

  const Unacked& unacked() const { return unacked_; }
  Instant next_check() const { return next_check_; }
  // Whether the user may still read every queue from which a message is held.
  Verdict check_access() const;
  // Fails if a message has been held for too long.
  Verdict check_timeouts(Instant now);

 private:
  struct Settled {
    Held held;
    queue::Settlement settlement;
  };

  struct Get {
    QueueId queue;
    std::string queue_name;
    bool no_ack;
    std::uint64_t catalog_version;  // When access was checked.
  };

  void get(const Get& request);
  void hand_over(QueueId queue, const queue::Answer& answer, bool no_ack);
  void record(QueueId queue, const queue::Delivery& delivery,
              std::optional<queue::ConsumerId> consumer, bool no_ack);
  void trace(QueueId queue, const queue::Delivery& delivery) const;
  Verdict on_settlement(std::uint64_t tag, bool multiple, queue::Settlement settlement);
  void gather(const Held& held, queue::Settlement settlement);
  void requeue_all();
  Duration timeout_of(const Held& held) const;
  void watch(const Held& held, Instant now);

  Channel& channel_;
  std::uint64_t next_tag_ = 1;
  // Equal gets that arrived back to back share one trip to the queue.
  std::uint32_t gets_in_a_row_ = 1;
  std::uint32_t gets_answered_ahead_ = 0;
  std::unique_ptr<Get> postponed_get_;
  Unacked unacked_;
  std::optional<Settled> gathered_;  // Single acks in order grow this one run.
  QueueSet sources_;
  Instant next_check_ = never;
};

}  // namespace warren::session
