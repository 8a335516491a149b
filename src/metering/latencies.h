#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/time.h"

namespace warren::metering {

// A histogram.
struct Latencies {
  static constexpr std::array<Duration, 15> bounds = {100us, 250us, 500us, 1ms,    2500us,
                                                      5ms,   10ms,  25ms,  50ms,   100ms,
                                                      250ms, 500ms, 1s,    2500ms, 10s};

  // Of those that are within each bound but not the one before, and then of the rest.
  std::vector<std::uint64_t> counts = std::vector<std::uint64_t>(bounds.size() + 1);
  std::uint64_t sum_microseconds = 0;

  void add(Duration latency) {
    ++counts[std::lower_bound(bounds.begin(), bounds.end(), latency) - bounds.begin()];
    sum_microseconds += latency / 1us;
  }
  Latencies& operator+=(const Latencies& other) {
    for (std::size_t at = 0; at < std::min(counts.size(), other.counts.size()); ++at) {
      counts[at] += other.counts[at];
    }
    sum_microseconds += other.sum_microseconds;
    return *this;
  }
};

}  // namespace warren::metering
