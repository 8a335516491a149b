#pragma once

#include <cstdint>
#include <vector>

#include "base/ids.h"
#include "queue/terms.h"

namespace warren::publishing {

// Neighbouring messages, by their places in a shipment.
struct Span {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  std::uint32_t end() const { return first + count; }
};

// Some messages, packed for their queues.
struct Shipment {
  struct Part {
    QueueId queue{};
    queue::Publication publication;
    Span spans;  // The entries of `Shipment::spans` that say which messages these are.
  };

  std::uint32_t count = 0;  // With the messages that go nowhere.
  std::vector<Part> parts;  // In the order in which they must be published.
  std::vector<Span> spans;

  // What it costs the queues to take it. A batch counts once for each queue that shares it.
  std::uint64_t cost_bytes() const {
    constexpr std::uint64_t overhead_bytes = 128;
    std::uint64_t total = overhead_bytes;
    for (const Part& part : parts) total += overhead_bytes + part.publication.batch.bytes.size();
    return total;
  }
};

}  // namespace warren::publishing
