#pragma once

#include <atomic>

namespace warren::client {

// From now on SIGINT or SIGTERM sets the flag, so that the work can end in good order. The same
// signal again ends the process.
const std::atomic<bool>& stop_on_signals();

}  // namespace warren::client
