#pragma once

#include <cstdint>

#include "base/time.h"
#include "perf/histogram.h"
#include "perf/ledger.h"

namespace warren::perf {

struct Counts {
  std::uint64_t published = 0;
  std::uint64_t confirmed = 0;
  std::uint64_t nacked = 0;
  std::uint64_t delivered = 0;

  friend bool operator==(const Counts&, const Counts&) = default;
  friend Counts operator-(const Counts& later, const Counts& earlier) {
    return {later.published - earlier.published, later.confirmed - earlier.confirmed,
            later.nacked - earlier.nacked, later.delivered - earlier.delivered};
  }
};

// What all publishers and consumers of a run write to.
struct Tally {
  Tally(std::uint16_t run_tag, std::size_t copies, std::uint8_t priority_max)
      : run(run_tag), ledger(run_tag, copies, priority_max) {}

  std::uint16_t run;
  Ledger ledger;
  Counts counts;
  std::uint64_t abandoned = 0;  // Unconfirmed when their connection ended.
  std::uint64_t arrived = 0;    // Deliveries, less those known to be repeats or foreign.
  std::uint64_t deliveries_max = UINT64_MAX;  // Consumers leave any more unacknowledged.
  Histogram latency;                          // Since the last live report.
  Duration confirm_gap_max{};

  std::uint64_t unconfirmed() const {
    return counts.published - counts.confirmed - counts.nacked - abandoned;
  }
};

}  // namespace warren::perf
