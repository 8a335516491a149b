#pragma once

#include <cstdint>

namespace warren::queue {

// A queue's state at its primary, for an operator.
struct Figures {
  std::uint64_t ready = 0;
  std::uint64_t unacked = 0;
  std::uint64_t consumers = 0;
  // Messages whose sizes have not been read count as large as the last ones that were.
  std::uint64_t ready_body_bytes = 0;
  std::uint64_t unacked_body_bytes = 0;
  std::uint64_t persistent = 0;
  std::uint64_t in_memory = 0;
  std::uint64_t in_memory_body_bytes = 0;
  std::uint64_t memory_bytes = 0;  // Of its fixed parts, its history, and its messages in memory.

  std::uint64_t messages() const { return ready + unacked; }
  std::uint64_t body_bytes() const { return ready_body_bytes + unacked_body_bytes; }
  std::uint64_t persistent_body_bytes() const {
    return persistent == messages() ? body_bytes() : body_bytes() / messages() * persistent;
  }
  Figures& operator+=(const Figures& other);
};

}  // namespace warren::queue
