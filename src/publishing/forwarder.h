#pragma once

#include <functional>
#include <map>
#include <memory>

#include "io/clock.h"
#include "queue/forwarder.h"
#include "queue/gateway.h"

namespace warren::registry {
class Registry;
}

namespace warren::publishing {

// Dead-letters messages, and releases delayed ones, for one shard's queues.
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
  struct Agenda;

  registry::Registry& registry_;
  queue::Gateway& gateway_;
  io::Clock& clock_;
  std::shared_ptr<Agenda> agenda_;
};

}  // namespace warren::publishing
