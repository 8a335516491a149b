#pragma once

#include <algorithm>
#include <cstdint>

namespace warren::migrate {

// Counts one queue's messages on their way, and says how many may be acked at the source.
//
// A message that the source hands out and gets back is marked, and has spent one of its deliveries.
// So no more are let out than are wanted: the last acks, which would give the consumer credit for
// more, are held back until it has been cancelled.
class Window {
 public:
  Window() = default;
  Window(std::uint64_t goal, std::uint64_t size) : goal_(goal), size_(std::min(size, goal)) {}

  std::uint64_t size() const { return size_; }
  std::uint64_t goal() const { return goal_; }
  std::uint64_t acked() const { return acked_; }
  // How many the source may have handed out by now.
  std::uint64_t allowed() const { return std::min(goal_, acked_ + size_); }

  // Wants no more than the source has credit for.
  void wind_down() { goal_ = allowed(); }

  // The first `confirmed` messages are safe. True if that lets more be acked.
  bool advance(std::uint64_t confirmed, bool acks_give_credit) {
    const std::uint64_t through = acks_give_credit ? std::min(confirmed, goal_ - size_) : confirmed;
    if (through <= acked_) return false;
    acked_ = through;
    return true;
  }

 private:
  std::uint64_t goal_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t acked_ = 0;
};

}  // namespace warren::migrate
