#include "message/id_set.h"

#include <algorithm>

#include "base/codec.h"
#include "message/well_formed.h"

namespace warren {

IdSet::IdSet(const std::vector<IdRange>& ranges) {
  for (const IdRange& range : ranges) add(range);
}

IdSet::Entries::const_iterator IdSet::first_ending_after(MessageId id) const {
  if (entries_.empty() || id < front().end()) return entries_.begin();
  const auto after = entries_.upper_bound(id);
  const auto before = std::prev(after);
  return id < before->range.end() ? before : after;
}

bool IdSet::contains(MessageId id) const {
  const auto entry = first_ending_after(id);
  return entry != entries_.end() && entry->range.first <= id;
}

std::optional<IdRange> IdSet::first_from(MessageId id) const {
  const auto entry = first_ending_after(id);
  if (entry == entries_.end()) return std::nullopt;
  const MessageId first = std::max(id, entry->range.first);
  return IdRange{first, entry->range.end() - first};
}

std::optional<IdRange> IdSet::first_within(IdRange range) const {
  if (range.count == 0) return std::nullopt;
  const auto found = first_from(range.first);
  if (!found || found->first >= range.end()) return std::nullopt;
  return IdRange{found->first, std::min(found->end(), range.end()) - found->first};
}

std::uint64_t IdSet::add(IdRange range) {
  if (range.count == 0) return 0;
  const std::uint64_t before = count_ = count();
  auto next = entries_.empty() || entries_.rbegin()->range.first <= range.first
                  ? entries_.end()
                  : entries_.upper_bound(range.first);
  const bool joins_previous =
      next != entries_.begin() && std::prev(next)->range.end() >= range.first;
  if (!joins_previous && (next == entries_.end() || next->range.first > range.end())) {
    entries_.insert(next, Entry{range});
    count_ += range.count;
    return range.count;
  }
  IdRange& grown = (joins_previous ? std::prev(next) : next++)->range;
  const MessageId first = std::min(grown.first, range.first);
  MessageId end = std::max(grown.end(), range.end());
  count_ -= grown.count;
  for (; next != entries_.end() && next->range.first <= end; next = entries_.erase(next)) {
    end = std::max(end, next->range.end());
    count_ -= next->range.count;
  }
  grown = {first, end - first};
  count_ += grown.count;
  return count_ - before;
}

std::uint64_t IdSet::remove(IdRange range) {
  if (range.count == 0) return 0;
  std::uint64_t removed = 0;
  auto entry = first_ending_after(range.first);
  while (entry != entries_.end() && entry->range.first < range.end()) {
    const IdRange whole = entry->range;
    const MessageId from = std::max(whole.first, range.first);
    const MessageId to = std::min(whole.end(), range.end());
    const IdRange below{whole.first, from - whole.first};
    const IdRange above{to, whole.end() - to};
    removed += to - from;
    if (below.count == 0 && above.count == 0) {
      entry = entries_.erase(entry);
      continue;
    }
    (entry++)->range = below.count > 0 ? below : above;
    if (below.count > 0 && above.count > 0) entries_.insert(entry, Entry{above});
  }
  count_ -= removed;
  return removed;
}

void IdSet::add(const IdSet& other) {
  for (const IdRange& range : other) add(range);
}

void IdSet::remove(const IdSet& other) {
  for (const IdRange& range : other) remove(range);
}

IdSet IdSet::intersection(const IdSet& other) const {
  IdSet common;
  for (const IdRange& range : *this) {
    other.for_each_within(range, [&](IdRange part) { common.add(part); });
  }
  return common;
}

void IdSet::encode(Encoder& encoder) const {
  encoder(ranges());
}

void IdSet::decode(Decoder& decoder) {
  std::vector<IdRange> listed;
  decoder(listed);
  clear();
  for (const IdRange& range : listed) {
    if (!is_well_formed(range)) return decoder.fail();
    add(range);
  }
}

void append_range(std::vector<IdRange>& ranges, IdRange range) {
  if (!ranges.empty() && ranges.back().end() == range.first) {
    ranges.back().count += range.count;
  } else {
    ranges.push_back(range);
  }
}

}  // namespace warren
