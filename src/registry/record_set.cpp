#include "registry/record_set.h"

#include "base/check.h"
#include "base/codec.h"

namespace warren::registry {

definitions::Record decode_record(std::string_view bytes) {
  std::optional<definitions::Record> record = decoded<definitions::Record>(bytes);
  WARREN_CHECK(record);
  return std::move(*record);
}

std::string_view RecordSet::Page::at(std::size_t slot) const {
  const std::size_t start = slot == 0 ? 0 : ends[slot - 1];
  return std::string_view(bytes).substr(start, ends[slot] - start);
}

void RecordSet::Page::set(std::size_t slot, std::string_view record) {
  const std::size_t old_size = at(slot).size();
  bytes.replace(ends[slot] - old_size, old_size, record);
  for (std::size_t later = slot; later < slots; ++later) ends[later] += record.size() - old_size;
  if (slot + 1 == slots || bytes.size() < bytes.capacity() / 2) bytes.shrink_to_fit();
}

std::pair<MessageId, std::size_t> RecordSet::place_of(MessageId id) {
  const std::size_t slot = id.low % Page::slots;
  return {{id.high, id.low - slot}, slot};
}

definitions::Record RecordSet::take(MessageId id) {
  const auto [first, slot] = place_of(id);
  Page& page = pages_.at(first);
  definitions::Record record = decode_record(page.at(slot));
  page.set(slot, {});
  if (page.bytes.empty()) pages_.erase(first);
  return record;
}

definitions::Edit RecordSet::apply(const Revision& revision) {
  definitions::Edit edit;
  for (const IdRange& range : revision.removed) {
    ids_.for_each_within(range, [&](IdRange held) {
      for (std::uint64_t i = 0; i < held.count; ++i) edit.erased.push_back(take(held.first + i));
    });
    ids_.remove(range);
  }
  edit.put.reserve(revision.added.size());
  for (const auto& [id, bytes] : revision.added) {
    ids_.add({id, 1});
    const auto [first, slot] = place_of(id);
    pages_[first].set(slot, bytes);
    edit.put.push_back(decode_record(bytes));
  }
  return edit;
}

Revision RecordSet::difference_from(const IdSet& other) const {
  IdSet extra = other;
  extra.remove(ids_);
  IdSet missing = ids_;
  missing.remove(other);

  Revision revision{.removed = extra.ranges()};
  revision.added.reserve(missing.count());
  for (const IdRange& range : missing) {
    for (MessageId id = range.first; id != range.end(); id = id + 1) {
      const auto [first, slot] = place_of(id);
      revision.added.emplace_back(id, pages_.at(first).at(slot));
    }
  }
  return revision;
}

}  // namespace warren::registry
