#include "perf/perf.h"

#include <fmt/core.h>

#include <random>

#include "client/signals.h"
#include "perf/load.h"

namespace warren::perf {
namespace {

enum ExitCode : int { checks_passed = 0, check_failed = 1, could_not_run = 2 };

int refuse(const Error& error) {
  fmt::print(stderr, "warren perf: {}\n", error.message);
  return could_not_run;
}

}  // namespace

int run(int argc, char** argv) {
  const Result<std::optional<Options>> parsed = parse_options(argc, argv);
  if (!parsed) return refuse(parsed.error());
  if (!*parsed) return checks_passed;
  const Options& options = **parsed;

  const std::atomic<bool>& interrupted = client::stop_on_signals();
  std::random_device entropy;
  const auto run_id = std::uniform_int_distribution<std::uint64_t>()(entropy);
  const Result<Report> report = run_load(options, run_id, interrupted);
  if (!report) return refuse(report.error());
  fmt::print("{}", options.json ? report_json(*report, options) : report_text(*report, options));
  return passed(*report, options) ? checks_passed : check_failed;
}

}  // namespace warren::perf
