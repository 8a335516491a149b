#pragma once

#include <cstdint>

#include "migrate/findings.h"
#include "migrate/job.h"
#include "migrate/options.h"

// What the operator is told of the queues' messages, before and after they move.
namespace warren::migrate {

// Gives an obstacle to each counted queue that is not safe to take from.
void hold_back_unsafe(Jobs& jobs, const Options& options, std::uint64_t message_bytes_max);

// What moving would change or put at risk.
void note_effects(const Jobs& jobs, std::uint64_t message_bytes_max, Findings& notes);

// The queues whose messages stay at the source, and why. Before the move, that leaves out the ready
// messages that nothing keeps back.
enum class Moment : std::uint8_t { before, after };
Findings what_stays(const Jobs& jobs, Moment moment);

}  // namespace warren::migrate
