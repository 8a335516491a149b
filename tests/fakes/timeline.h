#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <string_view>
#include <vector>

#include "base/random.h"
#include "fakes/world.h"

namespace warren::fakes {

// A world's true time, its pending events and its randomness.
class Timeline {
 public:
  explicit Timeline(const WorldOptions& options) : options_(options), random_(options.seed) {}

  const WorldOptions& options() const { return options_; }
  Random& random() { return random_; }
  Duration draw(Latency latency) { return random_.between(latency.least, latency.most); }

  Instant now() const { return now_; }
  // Events of one instant run in the order in which they were scheduled.
  void at(Instant time, std::function<void()> event);
  void after(Duration delay, std::function<void()> event) { at(now_ + delay, std::move(event)); }
  // Runs the next event if it is due by `limit`. Otherwise moves to `limit` and returns false.
  bool step(Instant limit);

  void after_each_turn(std::function<void(Machine, ShardIndex)> hook) { hook_ = std::move(hook); }
  void on_turn_ended(Machine machine, ShardIndex loop);
  void trace_bytes(std::string_view bytes);
  std::uint64_t turns() const { return turns_; }
  std::uint64_t trace_hash() const { return hash_; }

 private:
  struct Due {
    Duration::rep time = 0;
    std::uint64_t order = 0;
    std::size_t slot = 0;
    // Reversed, so that the earliest is on top.
    bool operator<(const Due& other) const {
      return time != other.time ? time > other.time : order > other.order;
    }
  };

  void trace(std::uint64_t value) { hash_ = Random(hash_ ^ value).next(); }

  WorldOptions options_;
  Random random_;
  Instant now_;
  std::priority_queue<Due> due_;
  std::vector<std::function<void()>> events_;
  std::vector<std::size_t> free_slots_;
  std::function<void(Machine, ShardIndex)> hook_;
  std::uint64_t scheduled_ = 0;
  std::uint64_t turns_ = 0;
  std::uint64_t hash_ = 0;
};

}  // namespace warren::fakes
