#include "storage/span_map.h"

#include "storage/ranges.h"

namespace warren::storage {

const Span* SpanMap::find(MessageId id) const {
  const auto entry = first_ending_after(entries_, id);
  return entry != entries_.end() && entry->first <= id ? &entry->second.span : nullptr;
}

std::optional<IdRange> SpanMap::first_within(IdRange range) const {
  return first_entry_within(entries_, range);
}

void SpanMap::place(IdRange ids, const Extent& extent) {
  erase(ids);
  const auto next = first_ending_after(entries_, ids.first);
  if (next != entries_.begin()) {
    Entry& before = std::prev(next)->second;
    if (before.span.extent == extent && same_lane_and_epoch(before.ids().first, ids.first)) {
      before = {{between(before.ids().first, ids.end()), extent}};
      return;
    }
  }
  entries_.emplace_hint(next, ids.first, Entry{{ids, extent}});
}

void SpanMap::erase(IdRange ids) {
  auto entry = first_ending_after(entries_, ids.first);
  while (entry != entries_.end() && entry->first < ids.end()) {
    const Span span = entry->second.span;
    entry = entries_.erase(entry);
    const auto keep = [&](MessageId first, MessageId end) {
      if (first < end) entries_.emplace(first, Entry{{between(first, end), span.extent}});
    };
    keep(span.ids.first, ids.first);
    keep(ids.end(), span.ids.end());
  }
}

void SpanMap::discount(IdRange ids) {
  for (auto entry = first_ending_after(entries_, ids.first);
       entry != entries_.end() && entry->first < ids.end(); ++entry) {
    std::uint64_t& kept = entry->second.kept;
    kept -= std::min(kept, overlap(entry->second.ids(), ids)->count);
  }
}

void SpanMap::discount_all() {
  for (auto& [first, entry] : entries_) entry.kept = 0;
}

}  // namespace warren::storage
