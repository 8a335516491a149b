#include "perf/stopwatch.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

namespace warren::perf {
namespace {

Duration own_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace

Stopwatch::Stopwatch(const Options& options, Tally& tally, Report& report, Instant start)
    : options_(options),
      tally_(tally),
      report_(report),
      start_(start),
      interval_from_(start),
      progress_at_(start) {
  if (options.warm_up == 0s) begin_measuring(start);
}

Instant Stopwatch::next_boundary() const {
  if (phase_ == Phase::warming_up) return start_ + options_.warm_up;
  return measuring() && options_.duration > 0s ? measured_from_ + options_.duration : never;
}

void Stopwatch::update(Instant now, std::string_view remark) {
  if (std::exchange(counts_at_progress_, tally_.counts) != tally_.counts) progress_at_ = now;
  if ((now - start_) / 1s > (interval_from_ - start_) / 1s) end_interval(now, remark);
  if (now < next_boundary()) return;
  if (!measuring()) return begin_measuring(now);
  end_measuring(now);
  progress_at_ = now;  // The final drain gets its full patience.
}

void Stopwatch::begin_measuring(Instant now) {
  phase_ = Phase::measuring;
  measured_from_ = now;
  cpu_before_ = own_cpu_time();
  report_.started_at_unix = std::chrono::system_clock::now().time_since_epoch();
  // Without a warm-up, what arrived while the other consumers were connecting counts too.
  if (options_.warm_up == 0s) return;
  counts_before_ = tally_.counts;
  tally_.latency = {};
  tally_.confirm_gap_max = {};
}

void Stopwatch::end_measuring(Instant now) {
  phase_ = Phase::over;
  report_.elapsed = std::max(now - measured_from_, Duration::zero());
  report_.own_cpu = own_cpu_time() - cpu_before_;
  report_.measured = tally_.counts - counts_before_;
}

void Stopwatch::end_interval(Instant now, std::string_view remark) {
  if (!options_.quiet) {
    const Counts counts = tally_.counts - counts_before_interval_;
    fmt::print(stderr, "{}{}{}\n",
               live_text(now - start_, now - interval_from_, counts, tally_.latency, options_),
               phase_ == Phase::warming_up ? "  warming up" : "", remark);
  }
  if (phase_ != Phase::warming_up) report_.latency.add(tally_.latency);
  tally_.latency = {};
  interval_from_ = now;
  counts_before_interval_ = tally_.counts;
}

void Stopwatch::finish() {
  if (phase_ == Phase::warming_up) report_.shortfall = "the run ended during its warm-up";
  if (measuring()) end_measuring(progress_at_);
  report_.latency.add(tally_.latency);
  report_.confirm_gap_max = tally_.confirm_gap_max;
  report_.total = tally_.counts;
}

}  // namespace warren::perf
