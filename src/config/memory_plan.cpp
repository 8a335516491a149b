#include "config/memory_plan.h"

#include <algorithm>
#include <bit>

namespace warren::config {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;
constexpr std::uint64_t shard_bytes_min = 48 * mebibyte;

}  // namespace

// A watermark of nothing is a way to block publishers, and says little about the memory.
MemoryPlan::MemoryPlan(std::uint64_t watermark_bytes)
    : bytes_(std::max(watermark_bytes, shard_bytes_min)) {}

std::uint64_t MemoryPlan::shard_count_max() const {
  return bytes_ / shard_bytes_min;
}

// A message can be in memory several times: arriving, stored, read back and leaving.
std::uint64_t MemoryPlan::message_bytes_max() const {
  return std::min(std::bit_floor(bytes_ / 6), 128 * mebibyte);
}

MemoryPlan::Parts MemoryPlan::parts(std::uint16_t shard_count) const {
  const std::uint64_t each_bytes = std::max(bytes_ / shard_count, shard_bytes_min / 4);
  return {.store_bytes = std::min(each_bytes / 4, 64 * mebibyte),
          .queue_bytes = each_bytes / 4,
          .flow_bytes = each_bytes / 8,
          .large_bytes = each_bytes / 6};
}

}  // namespace warren::config
