#pragma once

#include <atomic>

#include "migrate/job.h"
#include "migrate/options.h"

// Going through many queues, several at a time. An error means that a broker was lost; what keeps
// one queue's messages back is noted in its job.
namespace warren::migrate {

// Asks each queue that has no obstacle how many messages and consumers it has.
Status count_queues(Jobs& jobs, const Options& options);

// Moves the messages of the movable queues. Once `stop` is set, or after an error, it finishes
// those that are on their way.
Status move_queues(Jobs& jobs, const Options& options, std::uint64_t message_bytes_max,
                   const std::atomic<bool>& stop);

}  // namespace warren::migrate
