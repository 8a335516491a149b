#include "queue/backlog.h"

#include "queue/exposure.h"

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

Backlog::Backlog(storage::Log& log, Share& head_memory)
    : log_(log),
      ready_(log.live()),
      seen_(Exposure::inherited(log.marks(), log.live())),
      unmeasured_(log.live()),
      returns_(log.marks()),
      head_stake_(head_memory) {}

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
    has_waited_ = has_waited_ || !run;
    if (!run) return nullptr;
    head_ = std::move(*run);
    usual_body_bytes_ = head_.batch.body_bytes / head_.batch.count;
  } else if (head_.first != first) {
    head_.take_front(first - head_.first);
  }
  return &head_;
}

Delivery Backlog::take(std::uint64_t count_max, std::uint64_t bytes_max) {
  IdRange ids = ready_.front();
  ids.count = std::min(ids.count, count_max);
  Delivery delivery;
  delivery.times_returned = returns_.trim_to_equal(ids);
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

void Backlog::release_head() {
  head_ = {};
  head_stake_.set(0);
}

void Backlog::keep_head_if_affordable() {
  head_stake_.set(head_.batch.bytes.pinned_bytes());
  if (head_stake_.share().is_overdrawn()) release_head();
}

std::uint32_t Backlog::count_return(IdRange& ids, Change& change) {
  const std::uint32_t times = returns_.trim_to_equal(ids) + 1;
  returns_.forget(ids, change);
  returns_.set(ids, times, change);
  return times;
}

void Backlog::forget(IdRange ids, Change& change) {
  seen_.remove(ids);
  returns_.forget(ids, change);
}

}  // namespace warren::queue
