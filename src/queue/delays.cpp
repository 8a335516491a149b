#include "queue/delays.h"
#include "base/log.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace warren::queue {

// Eight lanes for each doubling, up to 49 days.
std::uint8_t Delays::lane_for(std::uint64_t delay_ms) {
  const std::uint64_t capped = std::min<std::uint64_t>(delay_ms, UINT32_MAX);
  const std::uint64_t shift = std::bit_width(capped >> 4);
  return static_cast<std::uint8_t>(shift * 8 + (capped >> shift));
}

bool Delays::admits_more() {
  const Share& memory = stake_.share();
  if (memory.used_bytes() < memory.capacity_bytes() / 2) has_warned_ = false;
  if (!memory.is_overdrawn()) return true;
  if (!std::exchange(has_warned_, true)) {
    log::warning(
        "a delayed exchange refuses messages until some are released: too many with different "
        "delays are waiting, and their index has filled its {} bytes",
        memory.capacity_bytes());
  }
  return false;
}

void Delays::recount() {
  // Two nodes here, and the gap that its release may leave in the store's sets of ids.
  constexpr std::uint64_t stretch_bytes = 192;
  stake_.set(stretches_.size() * stretch_bytes);
}

void Delays::add(const Run& run) {
  if (auto before = stretches_.lower_bound(run.first); before != stretches_.begin()) {
    auto& [first, stretch] = *--before;
    if (first + stretch.count == run.first && stretch.last_due <= run.expires_at) {
      stretch = {stretch.count + run.batch.count, run.expires_at};
      return;
    }
  }
  stretches_.emplace(run.first, Stretch{run.batch.count, run.expires_at});
  by_due_.emplace(run.expires_at, run.first);
  recount();
}

std::optional<IdRange> Delays::take_due(WallMillis now) {
  while (!by_due_.empty() && next_due() <= now) {
    const auto [listed_due, first] = *by_due_.begin();
    const std::optional<Run> run = log_.read(first);
    if (!run) break;
    by_due_.erase(by_due_.begin());
    if (run->expires_at > listed_due) {
      by_due_.emplace(run->expires_at, first);
      continue;
    }
    const Stretch stretch = stretches_.extract(first).mapped();
    const IdRange due{first, std::min<std::uint64_t>(stretch.count, run->batch.count)};
    if (due.count < stretch.count) {
      stretches_.emplace(due.end(), Stretch{stretch.count - due.count, stretch.last_due});
      by_due_.emplace(listed_due, due.end());
    }
    recount();
    return due;
  }
  return std::nullopt;
}

}  // namespace warren::queue
