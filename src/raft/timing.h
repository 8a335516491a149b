#pragma once

#include "base/time.h"

namespace warren::raft {

inline constexpr Duration heartbeat_interval = 200ms;
// A follower that has heard its leader this recently helps nobody to replace it.
inline constexpr Duration loyalty = 800ms;
inline constexpr Duration election_timeout_least = 1000ms;
// Also how long a leader goes on without hearing a majority.
inline constexpr Duration election_timeout_most = 1250ms;
inline constexpr Duration transfer_timeout = 500ms;

// Heartbeats fall on multiples of their interval, so that all of a loop's share one turn.
constexpr Instant next_heartbeat(Instant now) {
  return now - now.time_since_epoch() % heartbeat_interval + heartbeat_interval;
}

}  // namespace warren::raft
