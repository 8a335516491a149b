#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "base/ids.h"
#include "queue/terms.h"

namespace warren::queue {

class PublishListener {
 public:
  virtual ~PublishListener() = default;
  // The first `accepted` messages of the publication are committed, and the rest were refused. A
  // queue that is down accepts none; one that has been deleted accepts all, as in RabbitMQ.
  virtual void on_published(std::uint64_t token, std::uint32_t accepted) = 0;
};

class ConsumerListener {
 public:
  virtual ~ConsumerListener() = default;
  // Comes first. Unless the outcome is `ok`, the consumer has ended.
  virtual void on_started(Outcome outcome) = 0;
  // Returns how many of the leading messages it took; each must be settled, also in no-ack mode.
  // The rest go back unmarked, and nothing more comes until the next `allow`.
  virtual std::uint32_t on_delivery(const Delivery& delivery) = 0;
  // The queue was deleted or went down, or failed over and the consumer had asked to be told.
  virtual void on_ended() = 0;
  // On a single-active-consumer queue: whether another consumer is the active one.
  virtual void on_standby(bool /*is_standing_by*/) {}
};

// How one shard's clients reach every queue in the cluster. It keeps whatever a queue has not yet
// committed and repeats it to a new primary, so a failover is only a pause to its callers. Requests
// to one queue take effect in the order of the calls. Listeners and callbacks run on this shard,
// never from inside a call to the gateway, and may call it.
class Gateway {
 public:
  virtual ~Gateway() = default;

  // Callers bound how many bytes they leave unanswered: that is the publishers' back-pressure.
  virtual void publish(QueueId queue, Publication publication,
                       std::shared_ptr<PublishListener> listener, std::uint64_t token) = 0;

  // `listener` must last until the consumer has ended or `cancel` is called.
  virtual ConsumerId consume(QueueId queue, ConsumerTerms terms, ConsumerListener& listener) = 0;
  // Says how much the consumer can take from now on, beyond what it has taken already. It replaces
  // the last allowance, which deliveries use up; it starts at nothing. `bytes` counts packed bytes
  // and may be overshot by one message. It is cheap: only a turn's last call is sent.
  virtual void allow(ConsumerId consumer, std::uint64_t messages, std::uint64_t bytes) = 0;
  // The listener hears no more; what it took stays held. `done`, which may be empty, runs once the
  // queue knows and, if that made it delete itself, is gone.
  virtual void cancel(ConsumerId consumer, std::function<void()> done) = 0;

  // For messages taken from a Delivery. Neighbouring ranges of one turn are sent as one.
  virtual void settle(QueueId queue, IdRange ids, Settlement settlement) = 0;

  // Answered once everything that this shard sent the queue before is committed.
  virtual void ask(QueueId queue, Question question, std::function<void(Answer)> done) = 0;
  // Asks `Question::get`. The answer may hold fewer messages even if more are ready. `no_ack` is
  // only for the counters: the caller settles them all the same.
  virtual void get(QueueId queue, std::uint32_t count_max, std::function<void(Answer)> done,
                   bool no_ack = false) = 0;
};

}  // namespace warren::queue
