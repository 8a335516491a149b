#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "perf/histogram.h"
#include "perf/options.h"
#include "perf/tally.h"

namespace warren::perf {

// The result of a run.
struct Report {
  Duration set_up{};

  // The measured part, after the warm-up and before the final drain of a timed run.
  Duration started_at_unix{};
  Duration elapsed{};
  Duration own_cpu{};
  Counts measured;

  // From the end of the warm-up.
  Histogram latency;
  Duration confirm_gap_max{};

  Counts total;
  std::uint64_t reconnects = 0;
  Findings findings;
  // Why the run did not do all that was asked, if it did not.
  std::optional<std::string> shortfall;
};

bool passed(const Report& report, const Options& options);
std::string report_text(const Report& report, const Options& options);
std::string report_json(const Report& report, const Options& options);
// One line about the last `interval`, which ended `since_start` into the run.
std::string live_text(Duration since_start, Duration interval, const Counts& counts,
                      const Histogram& latency, const Options& options);

}  // namespace warren::perf
