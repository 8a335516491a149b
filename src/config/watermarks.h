#pragma once

#include <cstdint>
#include <optional>

namespace warren::config {

// In bytes, or as a multiple of the memory that the node may use. With both, the bytes count.
struct Watermark {
  std::optional<std::uint64_t> bytes;
  std::optional<double> ratio;

  std::optional<std::uint64_t> bytes_given(std::uint64_t total_memory_bytes) const {
    if (bytes || !ratio) return bytes;
    return static_cast<std::uint64_t>(*ratio * static_cast<double>(total_memory_bytes));
  }
};

// The defaults are RabbitMQ's.
struct Watermarks {
  static constexpr double disk_ratio_max = 1000;

  Watermark memory{.ratio = 0.4};
  Watermark disk;

  std::uint64_t memory_bytes_max(std::uint64_t total_memory_bytes) const {
    return memory.bytes_given(total_memory_bytes).value_or(total_memory_bytes);
  }
  std::uint64_t free_disk_bytes_min(std::uint64_t total_memory_bytes) const {
    return disk.bytes_given(total_memory_bytes).value_or(50'000'000);
  }
};

}  // namespace warren::config
