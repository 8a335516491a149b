#pragma once

#include <cstdint>

namespace warren::config {

// How a node divides the memory below its watermark, so that traffic alone raises no alarm. Little
// memory means few shards and small windows. docs/limits.md explains each part.
class MemoryPlan {
 public:
  explicit MemoryPlan(std::uint64_t watermark_bytes);

  std::uint64_t shard_count_max() const;
  std::uint64_t message_bytes_max() const;

  // For each shard.
  struct Parts {
    std::uint64_t store_bytes;
    std::uint64_t queue_bytes;
    std::uint64_t flow_bytes;   // For each direction.
    std::uint64_t large_bytes;  // For each direction, and for transactions.
  };
  Parts parts(std::uint16_t shard_count) const;

 private:
  std::uint64_t bytes_;
};

}  // namespace warren::config
