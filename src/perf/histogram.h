#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/time.h"

namespace warren::perf {

// Counts durations in buckets less than 1% wide, in constant memory.
class Histogram {
 public:
  void record(Duration duration) {
    duration = std::max(duration, Duration::zero());
    ++buckets_[bucket_of(duration.count())];
    ++count_;
    max_ = std::max(max_, duration);
  }
  void add(const Histogram& other);

  std::uint64_t count() const { return count_; }
  Duration max() const { return max_; }
  // A duration that at least this fraction of the samples do not exceed. Zero if there are none.
  Duration quantile(double fraction) const;

 private:
  // Each power of two is split into 2^precision_bits buckets.
  static constexpr unsigned precision_bits = 7;

  static std::size_t bucket_of(std::uint64_t nanos) {
    const std::size_t shift = std::bit_width(nanos >> (precision_bits + 1));
    return (shift << precision_bits) + (nanos >> shift);
  }
  static Duration top_of(std::size_t bucket);

  std::vector<std::uint64_t> buckets_ = std::vector<std::uint64_t>(bucket_of(INT64_MAX) + 1);
  std::uint64_t count_ = 0;
  Duration max_{};
};

}  // namespace warren::perf
