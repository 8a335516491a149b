#pragma once

#include <cstdint>

#include "base/share.h"

namespace warren::queue {

// The memory that one shard's queues use beside the store's, however many they are.
struct Budget {
  explicit Budget(std::uint64_t bytes)
      : heads(bytes / 8), departures(bytes / 4), delays(bytes / 2) {}

  Share heads;       // The runs that queues keep at hand for their next deliveries.
  Share departures;  // Dead letters and released messages that no target has committed yet.
  Share delays;      // The index of delayed messages.
};

}  // namespace warren::queue
