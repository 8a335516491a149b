#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "metering/reading.h"

namespace warren::metering {

// Time since 1970 is cut into periods, which are therefore the same on every node.
using Period = std::int64_t;
inline constexpr WallMillis period_ms = 5000;

enum class Retention : std::uint8_t { hour, day };

// How a few numbers changed in each period in which any did. Nothing is recorded of quiet periods,
// so it needs no timer. Older periods are merged into minutes and then into longer stretches.
class History {
 public:
  static constexpr std::size_t width_max = 12;
  // Added modulo 2^64, so a number may fall.
  using Changes = std::span<const std::uint64_t>;

  explicit History(Retention retention) : retention_(retention) {}

  Period open_period() const { return open_period_; }
  std::size_t bytes() const { return packed_.capacity(); }

  // Files and zeroes the open period's changes, and opens `next`.
  void turn_to(Period next, std::span<std::uint64_t> changes);
  // Merges and drops what has become old enough.
  void thin(Period now, std::size_t width);
  // Works back from the present `values` and the open period's `changes`. The rates are those since
  // the start of the period before this one: over five to ten seconds.
  std::vector<Series> read(Changes values, Changes changes, WallMillis now, Window window) const;

 private:
  class Cursor;

  // Newest first: a period's changes, and then how many periods earlier the next entry is.
  std::string packed_;
  Period newest_packed_ = 0;
  Period open_period_ = 0;
  std::uint8_t filed_since_thinning_ = 0;
  Retention retention_;
};

}  // namespace warren::metering
