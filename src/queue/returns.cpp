#include "queue/returns.h"

#include <algorithm>

#include "queue/marks.h"

namespace warren::queue {
namespace {

template <class Stretches>
auto first_stretch_ending_after(Stretches& stretches, MessageId id) {
  const auto after = stretches.upper_bound(id);
  if (after == stretches.begin()) return after;
  const auto before = std::prev(after);
  return id < before->first + before->second.count ? before : after;
}

}  // namespace

// The count is left out when it is one.
void Returns::Stretch::encode(Encoder& encoder) const {
  encoder(times);
  if (count != 1) encoder(count);
}

void Returns::Stretch::decode(Decoder& decoder) {
  decoder(times);
  count = 1;
  if (!decoder.at_end()) decoder(count);
}

Returns::Returns(const Marks& marks) {
  for_each_mark<Stretch>(marks, MarkKind::returns, [this](MarkKey key, Stretch stretch) {
    stretches_[{key.high, key.low}] = stretch;
  });
}

std::uint32_t Returns::trim_to_equal(IdRange& ids) const {
  const auto found = first_stretch_ending_after(stretches_, ids.first);
  if (found == stretches_.end() || ids.end() <= found->first) return 0;
  const auto& [first, stretch] = *found;
  if (ids.first < first) {
    ids.count = first - ids.first;
    return 0;
  }
  ids.count = std::min(ids.count, first + stretch.count - ids.first);
  return stretch.times;
}

void Returns::set(IdRange ids, std::uint32_t times, Change& change) {
  if (const auto after = stretches_.lower_bound(ids.first); after != stretches_.begin()) {
    const auto [first, before] = *std::prev(after);
    if (first + before.count == ids.first && before.times == times) {
      return write(first, {before.count + ids.count, times}, change);
    }
  }
  write(ids.first, {ids.count, times}, change);
}

void Returns::forget(IdRange ids, Change& change) {
  auto entry = first_stretch_ending_after(stretches_, ids.first);
  while (entry != stretches_.end() && entry->first < ids.end()) {
    const auto [first, stretch] = *entry;
    entry = stretches_.erase(entry);
    if (first < ids.first) {
      write(first, {ids.first - first, stretch.times}, change);
    } else {
      erase_mark(change, mark_key(MarkKind::returns, first));
    }
    if (const MessageId end = first + stretch.count; ids.end() < end) {
      write(ids.end(), {end - ids.end(), stretch.times}, change);
    }
  }
}

void Returns::write(MessageId first, Stretch stretch, Change& change) {
  stretches_[first] = stretch;
  const MarkKey key = mark_key(MarkKind::returns, first);
  // Only a mark's last value in a record counts.
  if (!change.marked.empty() && change.marked.back().first == key) change.marked.pop_back();
  set_mark(change, key, stretch);
}

}  // namespace warren::queue
