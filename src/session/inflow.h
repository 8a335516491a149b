#pragma once

#include <cstdint>
#include <functional>

#include "base/share.h"
#include "session/booking.h"

namespace warren::session {

// Counts all that a connection's input keeps in memory, and says how much more it may bring.
class Inflow {
 public:
  // The memory for one message that arrives in pieces.
  struct Room {
    std::uint64_t bytes = 0;
    bool is_booked = false;
  };
  enum class Admission : std::uint8_t { admitted, must_wait, refused };

  Inflow(Share& share, BookingPool& pool, std::function<void()> on_turn)
      : stake_(share), booking_(pool, std::move(on_turn)) {}

  // How much the next read may bring, and how much may be uncommitted before the next publish.
  std::uint64_t window_bytes() const { return stake_.share().portion_bytes(8 << 10, 8 << 20); }
  bool may_publish() const { return unanswered_bytes_ < window_bytes(); }
  bool may_set_aside() const {
    return set_aside_bytes_ < std::min<std::uint64_t>(window_bytes(), 1 << 20);
  }

  void on_published(std::uint64_t bytes) { change(unanswered_bytes_, unanswered_bytes_ + bytes); }
  void on_answered(std::uint64_t bytes) { change(unanswered_bytes_, unanswered_bytes_ - bytes); }
  void on_set_aside(std::uint64_t bytes) { change(set_aside_bytes_, set_aside_bytes_ + bytes); }
  void on_replayed(std::uint64_t bytes) { change(set_aside_bytes_, set_aside_bytes_ - bytes); }
  void on_left_unread(std::uint64_t bytes) { change(unread_bytes_, bytes); }

  // Fills in `room` if the message is admitted.
  Admission begin_message(std::uint64_t bytes, Room& room);
  void end_message(Room room);
  bool has_booked_message() const { return booked_assembling_bytes_ != 0; }
  // Gives back the room of the large messages that have been committed.
  void release_committed();

  Booking& booking() { return booking_; }

 private:
  void change(std::uint64_t& count, std::uint64_t bytes) {
    count = bytes;
    update_stake();
  }
  void update_stake();

  Share::Stake stake_;
  Booking booking_;
  std::uint64_t unread_bytes_ = 0;
  std::uint64_t set_aside_bytes_ = 0;
  std::uint64_t assembling_bytes_ = 0;
  std::uint64_t booked_assembling_bytes_ = 0;  // A part of the above.
  std::uint64_t unanswered_bytes_ = 0;
};

}  // namespace warren::session
