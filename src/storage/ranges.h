#pragma once

#include <algorithm>
#include <iterator>
#include <optional>
#include <vector>

#include "message/well_formed.h"

namespace warren::storage {

constexpr IdRange between(MessageId first, MessageId end) {
  return {first, end - first};
}

constexpr std::optional<IdRange> overlap(IdRange left, IdRange right) {
  const MessageId first = std::max(left.first, right.first);
  const MessageId end = std::min(left.end(), right.end());
  return first < end ? std::optional(between(first, end)) : std::nullopt;
}

constexpr bool same_lane_and_epoch(MessageId left, MessageId right) {
  return left.lane() == right.lane() && left.epoch() == right.epoch();
}

inline bool are_well_formed(const std::vector<IdRange>& ranges) {
  return std::all_of(ranges.begin(), ranges.end(), [](IdRange one) { return is_well_formed(one); });
}

// Returns the part of `rest` with these ids, and leaves in `rest` what follows them.
inline Run cut_out(Run& rest, IdRange ids) {
  if (ids.first != rest.first) rest.take_front(ids.first - rest.first);
  return rest.take_front(ids.count);
}

// For maps of disjoint entries that have `ids()` and are keyed by their first id.
template <class Map>
auto first_ending_after(Map& map, MessageId id) {
  if (map.empty() || map.rbegin()->second.ids().end() <= id) return map.end();
  auto entry = map.upper_bound(id);
  if (entry != map.begin() && id < std::prev(entry)->second.ids().end()) --entry;
  return entry;
}

template <class Map>
std::optional<IdRange> first_entry_within(const Map& map, IdRange range) {
  const auto entry = first_ending_after(map, range.first);
  return entry == map.end() ? std::nullopt : overlap(entry->second.ids(), range);
}

// Calls `visit` with each stretch of `range` that `set` does not cover. It may fill that stretch.
template <class Set, class Visit>
void for_each_gap(const Set& set, IdRange range, Visit visit) {
  while (const auto part = set.first_within(range)) {
    if (part->first != range.first) visit(between(range.first, part->first));
    range = between(part->end(), range.end());
  }
  if (range.count > 0) visit(range);
}

}  // namespace warren::storage
