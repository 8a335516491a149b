#pragma once

#include "base/time.h"

// The controller looks at these at every heartbeat (raft/timing.h), so each may run that much over.
namespace warren::controller {

// A peer that has sent no heartbeat for this long is suspected.
inline constexpr Duration silence_max = 1s;
inline constexpr Duration reconnect_interval = 1500ms;
// How long a new leader waits for members that it has never reached, as in a whole-cluster start.
inline constexpr Duration start_grace = 1500ms;
// How long a node that starts waits for silent peers to tell it of a newer generation.
inline constexpr Duration inquiry_timeout = 1500ms;
// A link between two followers may be cut this long before one end is marked down,
inline constexpr Duration cut_link_patience = 3s;
// and must then work this long before that end comes back.
inline constexpr Duration cut_link_probation = 2s;

inline constexpr Duration lease_length = 3s;
inline constexpr Duration lease_renewal_interval = 500ms;
// Allows the clocks of two nodes to run at rates that differ by 5 %.
inline constexpr Duration lease_drift_margin = 160ms;

inline constexpr Duration probe_interval = 1s;
inline constexpr Duration probe_patience = 10s;

// How long requests wait for a leader. Their senders repeat them.
inline constexpr Duration request_patience = 1s;
inline constexpr Duration change_retry_interval = 500ms;
inline constexpr Duration change_timeout = 8s;
inline constexpr Duration leave_timeout = 2s;

}  // namespace warren::controller
