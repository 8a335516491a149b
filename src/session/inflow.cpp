#include "session/inflow.h"

namespace warren::session {

Inflow::Admission Inflow::begin_message(std::uint64_t bytes, Room& room) {
  const bool is_large = assembling_bytes_ - booked_assembling_bytes_ + bytes > window_bytes();
  if (is_large) {
    // The rest of its other message lies behind this frame, so waiting could last for ever.
    if (has_booked_message()) {
      if (!booking_.overdraw(bytes)) return Admission::refused;
    } else if (!booking_.take(bytes)) {
      return Admission::must_wait;
    }
    booked_assembling_bytes_ += bytes;
  }
  room = {bytes, is_large};
  change(assembling_bytes_, assembling_bytes_ + bytes);
  return Admission::admitted;
}

void Inflow::end_message(Room room) {
  if (room.is_booked) booked_assembling_bytes_ -= room.bytes;
  change(assembling_bytes_, assembling_bytes_ - room.bytes);
}

void Inflow::release_committed() {
  const std::uint64_t needed_bytes = booked_assembling_bytes_ + unanswered_bytes_;
  if (booking_.held_bytes() <= needed_bytes) return;
  booking_.give_back(booking_.held_bytes() - needed_bytes);
  update_stake();
}

void Inflow::update_stake() {
  const std::uint64_t bytes =
      unread_bytes_ + set_aside_bytes_ + assembling_bytes_ + unanswered_bytes_;
  stake_.set(bytes - std::min(bytes, booking_.held_bytes()));
}

}  // namespace warren::session
