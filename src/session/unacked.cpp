#include "session/unacked.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace warren::session {

Held Held::take_front(std::uint64_t count) {
  Held front = *this;
  front.ids.count = count;
  first_tag += count;
  ids = {ids.first + count, ids.count - count};
  return front;
}

bool Unacked::contains(std::uint64_t tag) const {
  if (runs_.empty()) return false;
  const auto run = tag <= runs_.begin()->first ? runs_.begin() : runs_.lower_bound(tag);
  return run != runs_.end() && run->second.first_tag <= tag;
}

void Unacked::add(const Held& held) {
  // A run has one time, so joining brings a consumer's time-out forward by up to this much.
  constexpr Duration joining_age_max = 100ms;
  if (!runs_.empty()) {
    const auto newest = std::prev(runs_.end());
    if (newest->second.is_followed_by(held) &&
        held.since - newest->second.since < joining_age_max) {
      auto node = runs_.extract(newest);
      node.key() = held.last_tag();
      node.mapped().ids.count += held.ids.count;
      runs_.insert(runs_.end(), std::move(node));
      return;
    }
  }
  runs_.emplace_hint(runs_.end(), held.last_tag(), held);
}

std::optional<Held> Unacked::take(std::uint64_t tag) {
  if (runs_.empty()) return std::nullopt;
  const auto run = tag <= runs_.begin()->first ? runs_.begin() : runs_.lower_bound(tag);
  if (run == runs_.end() || tag < run->second.first_tag) return std::nullopt;
  if (tag > run->second.first_tag) {
    runs_.emplace_hint(run, tag - 1, run->second.take_front(tag - run->second.first_tag));
  }
  return take_front(run, 1);
}

std::optional<Held> Unacked::take_oldest(std::uint64_t last_tag) {
  if (runs_.empty() || runs_.begin()->second.first_tag > last_tag) return std::nullopt;
  const Held& oldest = runs_.begin()->second;
  return take_front(runs_.begin(), std::min(last_tag, oldest.last_tag()) - oldest.first_tag + 1);
}

Held Unacked::take_front(Runs::iterator run, std::uint64_t count) {
  if (count < run->second.ids.count) return run->second.take_front(count);
  return runs_.extract(run).mapped();
}

}  // namespace warren::session
