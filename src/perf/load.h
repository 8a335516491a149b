#pragma once

#include <atomic>
#include <cstdint>

#include "base/result.h"
#include "perf/options.h"
#include "perf/report.h"

namespace warren::perf {

// Declares the queues, publishes and consumes on this thread, drains, and cleans up. Setting `stop`
// ends the publishing early. `run_id` must differ from run to run.
Result<Report> run_load(const Options& options, std::uint64_t run_id,
                        const std::atomic<bool>& stop);

}  // namespace warren::perf
