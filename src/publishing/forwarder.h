#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "io/clock.h"
#include "queue/forwarder.h"
#include "queue/gateway.h"

namespace warren::registry {
class Registry;
}

namespace warren::publishing {

class Redirector;

// Dead-letters messages, and releases delayed ones, for one shard's queues. What it left with the
// gateway may be destroyed after it, but must not be called after it.
class Forwarder final : public queue::Forwarder {
 public:
  Forwarder(registry::Registry& registry, queue::Gateway& gateway, io::Clock& clock);
  ~Forwarder() override;

  void forward(QueueId source, const Run& run, queue::Departure reason,
               std::function<void()> done) override;

  // Repeats refused publishes that are due and runs the `done` of finished work. Returns when it is
  // next wanted, which is now if a `done` has forwarded more.
  Instant end_turn();

 private:
  class Job;

  registry::Registry& registry_;
  queue::Gateway& gateway_;
  io::Clock& clock_;
  std::unique_ptr<Redirector> redirector_;
  std::multimap<Instant, std::shared_ptr<Job>> retries_;
  std::vector<std::function<void()>> finished_;
  Instant next_cycle_warning_{};
};

}  // namespace warren::publishing
