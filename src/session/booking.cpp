#include "session/booking.h"

#include <utility>

namespace warren::session {

void BookingPool::serve_line() {
  // The message that a consumer waited for may have gone to another.
  constexpr Duration turn_time_max = 250ms;
  while (!line_.empty() && fits(line_.front().wanted_bytes_)) {
    Booking& next = line_.front();
    line_.pop_front();
    next.set_granted(next.wanted_bytes_);
    next.granted_until_ = clock_.now() + turn_time_max;
    next.on_turn_();
  }
}

Booking::Booking(BookingPool& pool, std::function<void()> on_turn)
    : pool_(pool), on_turn_(std::move(on_turn)), stake_(pool.share_) {}

Booking::~Booking() {
  unlink();
  stake_.set(0);
  pool_.serve_line();
}

void Booking::set_granted(std::uint64_t bytes) {
  stake_.set(held_bytes_ + bytes);
  granted_until_ = never;
}

void Booking::hold(std::uint64_t bytes) {
  if (held_bytes_ == 0) excuse();
  held_bytes_ += bytes;
  set_granted(0);
  pool_.serve_line();
}

bool Booking::take(std::uint64_t bytes) {
  const bool has_turn = granted_until_ != never;
  const bool is_granted = bytes <= stake_.bytes() - held_bytes_;
  set_granted(0);
  if (is_granted || ((has_turn || pool_.line_.empty()) && pool_.fits(bytes))) {
    hold(bytes);
    return true;
  }
  wanted_bytes_ = bytes;
  if (!is_waiting()) pool_.line_.push_back(*this);
  pool_.serve_line();
  return false;
}

bool Booking::overdraw(std::uint64_t bytes) {
  if (pool_.share_.used_bytes() + bytes > 2 * pool_.share_.capacity_bytes()) return false;
  hold(bytes);
  return true;
}

void Booking::give_back(std::uint64_t bytes) {
  if (bytes == 0) return;
  held_bytes_ -= bytes;
  stake_.set(stake_.bytes() - bytes);
  excuse();
  pool_.serve_line();
}

void Booking::on_moved(std::uint64_t bytes) {
  // A trickle is no progress.
  constexpr std::uint64_t progress_bytes_min = 64 << 10;
  moved_bytes_ += bytes;
  if (held_bytes_ != 0 && moved_bytes_ >= progress_bytes_min) excuse();
}

void Booking::excuse() {
  moved_bytes_ = 0;
  moved_at_ = pool_.clock_.now();
}

bool Booking::is_in_the_way() const {
  return held_bytes_ != 0 && !pool_.line_.empty() &&
         pool_.clock_.now() - moved_at_ >= stall_time_max;
}

Instant Booking::review() {
  const Instant now = pool_.clock_.now();
  if (now >= granted_until_) {
    set_granted(0);
    pool_.serve_line();
  }
  return std::min(granted_until_, held_bytes_ != 0 ? now + 1s : never);
}

}  // namespace warren::session
