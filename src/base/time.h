#pragma once

#include <chrono>
#include <cstdint>

namespace warren {

using namespace std::chrono_literals;

using Duration = std::chrono::nanoseconds;
// Monotonic, and comparable only within one process.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;
inline constexpr Instant never = Instant::max();

// Milliseconds since 1970. It may jump, so only message expiry and reports depend on it.
using WallMillis = std::int64_t;

}  // namespace warren
