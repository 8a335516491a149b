#pragma once

#include <functional>
#include <utility>

#include "io/clock.h"
#include "io/disk.h"
#include "metering/latencies.h"

namespace warren::metering {

// Notes how long a loop waits for each job of a worker.
class TimedWorker final : public io::Worker {
 public:
  TimedWorker(io::Worker& worker, const io::Clock& clock, Latencies& latencies)
      : worker_(worker), clock_(clock), latencies_(latencies) {}

  void submit(std::function<void()> work, std::function<void()> done) override {
    worker_.submit(std::move(work), [this, began_at = clock_.now(), then = std::move(done)] {
      latencies_.add(clock_.now() - began_at);
      then();
    });
  }

 private:
  io::Worker& worker_;
  const io::Clock& clock_;
  Latencies& latencies_;
};

}  // namespace warren::metering
