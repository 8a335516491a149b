#pragma once

#include <string_view>

#include "base/time.h"
#include "perf/options.h"
#include "perf/report.h"
#include "perf/tally.h"

namespace warren::perf {

// Reads the tally as time passes: prints live rates, and marks off the measured part of a run.
class Stopwatch {
 public:
  Stopwatch(const Options& options, Tally& tally, Report& report, Instant start);

  // Call it every turn. `remark` ends the live line, if one is due.
  void update(Instant now, std::string_view remark);
  // When the warm-up or the duration ends, whichever is next.
  Instant next_boundary() const;
  bool measuring() const { return phase_ == Phase::measuring; }
  bool time_is_up() const { return phase_ == Phase::over; }
  // When a message was last published, answered or delivered.
  Instant progress_at() const { return progress_at_; }
  // Completes the report. Unless time was up, the measured part ends at the last progress.
  void finish();

 private:
  enum class Phase : std::uint8_t { warming_up, measuring, over };

  void begin_measuring(Instant now);
  void end_measuring(Instant now);
  void end_interval(Instant now, std::string_view remark);

  const Options& options_;
  Tally& tally_;
  Report& report_;
  Instant start_;
  Phase phase_ = Phase::warming_up;

  Instant measured_from_;
  Counts counts_before_;
  Duration cpu_before_{};

  Instant interval_from_;
  Counts counts_before_interval_;
  Instant progress_at_;
  Counts counts_at_progress_;
};

}  // namespace warren::perf
