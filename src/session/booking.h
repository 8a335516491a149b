#pragma once

#include <cstdint>
#include <functional>

#include "base/share.h"
#include "io/clock.h"
#include "session/rota.h"

namespace warren::session {

class BookingPool;

// One connection's hold on a pool, for messages that are larger than its portion of a Share.
class Booking : public RotaPlace {
 public:
  static constexpr Duration stall_time_max = 30s;

  // `on_turn` says that a `take` that failed will succeed if it is repeated soon.
  Booking(BookingPool& pool, std::function<void()> on_turn);
  ~Booking();

  std::uint64_t held_bytes() const { return held_bytes_; }
  bool is_waiting() const { return is_linked(); }

  // If it fails, the booking waits in line.
  bool take(std::uint64_t bytes);
  // For one that cannot wait: it passes the line, up to twice the pool's capacity.
  bool overdraw(std::uint64_t bytes);
  void give_back(std::uint64_t bytes);

  // The client has sent or read this much of what the booking is for.
  void on_moved(std::uint64_t bytes);
  // The delay so far is not the client's fault.
  void excuse();
  // The client has long left its messages lying, and others wait for their room.
  bool is_in_the_way() const;
  // Gives up a turn that went unused. Returns when to call this and `is_in_the_way` again.
  Instant review();

 private:
  friend class BookingPool;

  void hold(std::uint64_t bytes);
  void set_granted(std::uint64_t bytes);

  BookingPool& pool_;
  std::function<void()> on_turn_;
  Share::Stake stake_;  // Held and granted.
  std::uint64_t held_bytes_ = 0;
  std::uint64_t wanted_bytes_ = 0;
  Instant granted_until_ = never;
  std::uint64_t moved_bytes_ = 0;
  Instant moved_at_{};
};

// Room for one shard's large messages, given out in the order of asking. A message that is larger
// than the whole pool gets it alone.
class BookingPool {
 public:
  BookingPool(std::uint64_t capacity_bytes, const io::Clock& clock)
      : share_(capacity_bytes), clock_(clock) {}

 private:
  friend class Booking;

  bool fits(std::uint64_t bytes) const {
    return bytes <= share_.free_bytes() || share_.used_bytes() == 0;
  }
  void serve_line();

  Share share_;
  const io::Clock& clock_;
  boost::intrusive::list<Booking, boost::intrusive::constant_time_size<false>> line_;
};

}  // namespace warren::session
