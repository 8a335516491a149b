#include "queue/backlog.h"

#include "queue/exposure.h"
#include "queue/marks.h"

namespace warren::queue {
namespace {

// Shortens `ids` until it is wholly inside the set or wholly outside, and says which.
bool trim_to_one_side(IdRange& ids, const IdSet& set) {
  const std::optional<IdRange> inside = set.first_within(ids);
  if (!inside) return false;
  const bool starts_inside = inside->first == ids.first;
  ids.count = starts_inside ? inside->count : inside->first - ids.first;
  return starts_inside;
}

}  // namespace

Backlog::Backlog(storage::Log& log)
    : log_(log),
      ready_(log.live()),
      seen_(Exposure::inherited(log.marks(), log.live())),
      unmeasured_(log.live()) {
  for_each_mark<std::uint32_t>(log.marks(), MarkKind::returns, [this](MarkKey key, auto count) {
    returns_[{key.high, key.low}] = count;
  });
}

bool measure_bodies(storage::Log& log, IdSet& ids, std::uint64_t& body_bytes) {
  while (!ids.empty()) {
    std::optional<Run> run = log.read(ids.front().first);
    if (!run) return false;
    const Run part = run->take_front(ids.front().count);
    ids.remove(part.ids());
    body_bytes += part.batch.body_bytes;
  }
  return true;
}

bool Backlog::measure() {
  return measure_bodies(log_, unmeasured_, body_bytes_);
}

void Backlog::add(IdRange ids, std::uint64_t body_bytes) {
  ready_.add(ids);
  body_bytes_ += body_bytes;
}

void Backlog::put_back(IdRange ids, bool was_seen) {
  ready_.add(ids);
  unmeasured_.add(ids);
  if (was_seen) seen_.add(ids);
}

void Backlog::extract(IdRange ids) {
  if (ready_.remove(ids) == unmeasured_.remove(ids)) return;
  unmeasured_ = ready_;
  body_bytes_ = 0;
}

IdSet Backlog::extract_all() {
  unmeasured_.clear();
  body_bytes_ = 0;
  release_head();
  return std::exchange(ready_, {});
}

const Run* Backlog::head() {
  if (ready_.empty()) return nullptr;
  const MessageId first = ready_.front().first;
  if (!head_.ids().contains(first)) {
    std::optional<Run> run = log_.read(first);
    if (!run) return nullptr;
    head_ = std::move(*run);
  } else if (head_.first != first) {
    head_.take_front(first - head_.first);
  }
  return &head_;
}

Delivery Backlog::take(std::uint64_t count_max, std::uint64_t bytes_max) {
  IdRange ids = ready_.front();
  ids.count = std::min(ids.count, count_max);
  Delivery delivery;
  if (const auto returned = returns_.lower_bound(ids.first);
      returned != returns_.end() && ids.contains(returned->first)) {
    ids.count = std::max<std::uint64_t>(returned->first - ids.first, 1);
    if (returned->first == ids.first) delivery.times_returned = returned->second;
  }
  delivery.redelivered = trim_to_one_side(ids, seen_);
  const bool is_unmeasured = trim_to_one_side(ids, unmeasured_);

  delivery.run = head_.take_front(ids.count, bytes_max);
  ready_.remove(delivery.run.ids());
  if (is_unmeasured) {
    unmeasured_.remove(delivery.run.ids());
  } else {
    body_bytes_ -= delivery.run.batch.body_bytes;
  }
  return delivery;
}

std::uint32_t Backlog::count_return(MessageId id, Change& change) {
  const std::uint32_t count = ++returns_[id];
  set_mark(change, mark_key(MarkKind::returns, id), count);
  return count;
}

void Backlog::forget(IdRange ids, Change& change) {
  seen_.remove(ids);
  for (auto entry = returns_.lower_bound(ids.first);
       entry != returns_.end() && entry->first < ids.end(); entry = returns_.erase(entry)) {
    erase_mark(change, mark_key(MarkKind::returns, entry->first));
  }
}

}  // namespace warren::queue
