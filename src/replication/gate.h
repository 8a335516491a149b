#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>

#include "io/postbox.h"

namespace warren::replication {

// A record's place in its epoch. The first, 1, stands for all that the primary inherited.
using Index = std::uint64_t;

struct Position {
  Epoch epoch{};
  Index index = 0;
  friend auto operator<=>(const Position&, const Position&) = default;
};

// How much of the cluster's state a shard has seen.
struct Horizon {
  std::uint64_t view_index = 0;
  Position definitions;
};

// Holds back a message that opens a conversation until this shard knows what its sender knew. So a
// shard that lags never refuses a new queue or primary, and senders need no retry timers.
class Gate {
 public:
  struct Conversation {
    io::Address from;
    io::Protocol protocol{};
    LogId log{};
    friend auto operator<=>(const Conversation&, const Conversation&) = default;
  };

  Horizon horizon() const { return horizon_; }
  void advance(Horizon horizon);

  // Runs `handle` now or from `advance`, unless the conversation is opened again first. A log that
  // is known here does not wait for the definitions: they stall for a while when a node dies, and
  // its queues must fail over meanwhile.
  void pass(Conversation conversation, Horizon needed, bool log_is_known,
            std::function<void()> handle);

 private:
  struct Waiting {
    Horizon needed;
    std::function<void()> handle;
  };
  bool has_reached(Horizon needed) const;

  Horizon horizon_;
  std::map<Conversation, Waiting> waiting_;
};

}  // namespace warren::replication
