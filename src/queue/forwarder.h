#pragma once

#include <cstdint>
#include <functional>

#include "base/ids.h"
#include "message/batch.h"

namespace warren::queue {

// Why messages leave a queue for an exchange. All but `delay_over` are dead-lettering.
enum class Departure : std::uint8_t { rejected, expired, maxlen, delivery_limit, delay_over };

// Publishes on a queue's behalf, from the queue's shard.
class Forwarder {
 public:
  virtual ~Forwarder() = default;
  // `done` runs, never inside this call, once every queue that the messages are routed to has
  // committed them. Only then does the source let go of them. A target that is down or full is
  // tried again for as long as both queues exist.
  virtual void forward(QueueId source, const Run& run, Departure reason,
                       std::function<void()> done) = 0;
};

}  // namespace warren::queue
