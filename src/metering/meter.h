#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "metering/history.h"
#include "metering/reading.h"

namespace warren::metering {

// One number for each key, with its rate and its recent history. It belongs to one shard.
template <class Key>
class Meter {
 public:
  explicit Meter(Retention retention = Retention::hour) : history_(retention) {}

  std::uint64_t operator[](Key key) const { return values_[static_cast<std::size_t>(key)]; }

  // Modulo 2^64, so the difference of two values may be added whichever is greater.
  void add(Key key, std::uint64_t change, WallMillis now) {
    if (now / period_ms != history_.open_period()) [[unlikely]] {
      history_.turn_to(now / period_ms, changes_);
    }
    values_[static_cast<std::size_t>(key)] += change;
    changes_[static_cast<std::size_t>(key)] += change;
  }

  Reading<Key> read(WallMillis now, Window window = {}) const {
    if (values_ == Numbers{} && history_.open_period() == 0) return {};
    return {history_.read(values_, changes_, now, window)};
  }

  // A meter that is in use does this by itself.
  void thin(WallMillis now) { history_.thin(now / period_ms, width); }
  std::size_t history_bytes() const { return history_.bytes(); }

 private:
  static constexpr auto width = static_cast<std::size_t>(Key::end);
  static_assert(width <= History::width_max);
  using Numbers = std::array<std::uint64_t, width>;

  Numbers values_{};
  Numbers changes_{};  // In the open period.
  History history_;
};

}  // namespace warren::metering
