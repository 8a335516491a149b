#pragma once

#include "management/queue_tour.h"

namespace warren::management {

struct QueueRowOptions {
  metering::Windows windows;
  bool with_stats = true;
  bool with_totals = true;  // The three counts of messages.
};

// A queue as the HTTP API shows it. Its figures are left out unless its primary has answered.
json::object queue_row(const QueueFacts& queue, const QueueRowOptions& options);

}  // namespace warren::management
