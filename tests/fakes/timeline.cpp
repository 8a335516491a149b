#include "fakes/timeline.h"

#include <algorithm>
#include <utility>

#include "base/checksum.h"

namespace warren::fakes {

void Timeline::at(Instant time, std::function<void()> event) {
  if (free_slots_.empty()) {
    free_slots_.push_back(events_.size());
    events_.emplace_back();
  }
  const std::size_t slot = free_slots_.back();
  free_slots_.pop_back();
  events_[slot].swap(event);
  due_.push({std::max(time, now_).time_since_epoch().count(), ++scheduled_, slot});
}

bool Timeline::step(Instant limit) {
  if (due_.empty() || due_.top().time > limit.time_since_epoch().count()) {
    now_ = std::max(now_, limit);
    return false;
  }
  const Due next = due_.top();
  due_.pop();
  now_ = Instant(Duration(next.time));
  std::function<void()> event;
  event.swap(events_[next.slot]);
  free_slots_.push_back(next.slot);
  event();
  return true;
}

void Timeline::on_turn_ended(Machine machine, ShardIndex loop) {
  ++turns_;
  trace(now_.time_since_epoch().count());
  trace(machine << 16 | raw(loop));
  if (hook_) hook_(machine, loop);
}

void Timeline::trace_bytes(std::string_view bytes) {
  trace(checksum(bytes));
}

}  // namespace warren::fakes
