#pragma once

#include <compare>
#include <cstdint>

#include "base/ids.h"

namespace warren {

// Names one message of one log for ever: only one primary ever has a given epoch, so two replicas
// that hold the same id hold the same message. Ids sort in delivery order: by lane, then epoch,
// then offset. A queue without priorities uses lane 0 alone.
struct MessageId {
  std::uint64_t high = 0;  // 8 bits of lane, then the epoch's upper 56.
  std::uint64_t low = 0;   // The epoch's lower 8 bits, then 56 of offset.

  static constexpr MessageId first_of(std::uint8_t lane, Epoch epoch) {
    return {std::uint64_t{lane} << 56 | raw(epoch) >> 8, raw(epoch) << 56};
  }
  constexpr std::uint8_t lane() const { return static_cast<std::uint8_t>(high >> 56); }
  constexpr Epoch epoch() const { return Epoch{high << 8 | low >> 56}; }
  constexpr std::uint64_t offset() const { return low << 8 >> 8; }

  friend constexpr auto operator<=>(const MessageId&, const MessageId&) = default;
  friend constexpr MessageId operator+(MessageId id, std::uint64_t count) {
    return {id.high, id.low + count};
  }
  // Only for ids of one lane and epoch.
  friend constexpr std::uint64_t operator-(MessageId later, MessageId earlier) {
    return later.low - earlier.low;
  }
};

// Consecutive ids, all of one lane and epoch.
struct IdRange {
  MessageId first;
  std::uint64_t count = 0;

  constexpr MessageId end() const { return first + count; }
  constexpr bool contains(MessageId id) const { return first <= id && id < end(); }
  friend constexpr bool operator==(const IdRange&, const IdRange&) = default;
};

}  // namespace warren
