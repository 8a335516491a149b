#include "storage/contents.h"

#include <utility>

namespace warren::storage {

void Contents::add(const Run& run, RecordNumber record) {
  admit(run, record, live_, staged_);
}

void Contents::stage(const Run& run, RecordNumber record) {
  admit(run, record, staged_, live_);
}

void Contents::admit(const Run& run, RecordNumber record, IdSet& into, IdSet& other) {
  // Unstaging has no record, so in recovery the ids may still be in the other set.
  other.remove(run.ids());
  into.add(run.ids());
  if (durable_ && !run.persistent) transient_.add(run.ids());
  hold(run, record);
}

void Contents::hold(Run run, RecordNumber record) {
  if (run.batch.bytes.empty()) return;
  Memory& memory = residents_.memory();
  if (!memory.affords(run)) unpin(run);
  if (needs_record(run)) {
    residents_.insert(std::move(run), Shelf::logged, record);
  } else {
    residents_.insert(std::move(run), Shelf::unlogged, memory.next_arrival());
  }
}

bool Contents::release(IdSet& from, IdRange range) {
  bool any_recorded = false;
  from.for_each_within(range, [&](IdRange part) {
    from.remove(part);
    const std::uint64_t unrecorded = durable_ ? transient_.remove(part) : part.count;
    if (unrecorded > 0) spans(Tier::spilled).discount(part);
    if (unrecorded < part.count) spans(Tier::stored).discount(part);
    any_recorded |= unrecorded < part.count;
  });
  residents_.erase_if(range, [this](IdRange ids) { return !first_kept(ids); });
  return any_recorded;
}

void Contents::mark(const MarkKey& key, const std::string& value) {
  if (value.empty()) {
    marks_.erase(key);
  } else {
    marks_[key] = value;
  }
}

void Contents::install(IdSet live, Marks marks) {
  live_ = std::move(live);
  staged_.clear();
  transient_ = transient_.intersection(live_);
  marks_ = std::move(marks);
  damage_.reset();
  residents_.erase_if([this](IdRange ids) { return !first_kept(ids); });
  for (SpanMap& spans : spans_) spans.discount_all();
}

void Contents::lose(const IdSet& lost) {
  if (!damage_) damage_.emplace();
  damage_->lost_count += lost.intersection(live_).count();
  for (const IdRange& range : lost) {
    remove(range);
    unstage(range);
  }
}

void Contents::doubt() {
  damage_ = {.lost_count = damage_.value_or(Damage{}).lost_count, .may_lack_more = true};
}

std::vector<IdRange> Contents::recorded(const IdSet& ids) const {
  if (transient_.empty()) return ids.ranges();
  std::vector<IdRange> ranges;
  for (const IdRange& range : ids) {
    for_each_gap(transient_, range, [&](IdRange part) { ranges.push_back(part); });
  }
  return ranges;
}

Footprint Contents::footprint() const {
  Footprint footprint;
  if (durable_) footprint.persistent_count = live_.count() + staged_.count() - transient_.count();
  for (const auto& [first, resident] : residents_.entries()) {
    footprint.resident_count += resident.run.batch.count;
    footprint.resident_body_bytes += resident.run.batch.body_bytes;
    footprint.memory_bytes += resident.cost_bytes();
  }
  return footprint;
}

LogImage Contents::image() const {
  LogImage image{key_.id, birth_, damage_, recorded(live_), recorded(staged_), marks_};
  for (const auto& [first, entry] : spans(Tier::stored).entries()) {
    image.spans.push_back(entry.span);
  }
  return image;
}

void Contents::restore(const LogImage& image) {
  birth_ = image.birth;
  damage_ = image.damage;
  live_ = IdSet(image.live);
  staged_ = IdSet(image.staged);
  marks_ = image.marks;
}

std::optional<IdRange> Contents::first_kept(IdRange range) const {
  const auto live = live_.first_within(range);
  const auto staged = staged_.first_within(range);
  return live && (!staged || live->first < staged->first) ? live : staged;
}

Tier Contents::tier_of(MessageId id) const {
  return durable_ && !transient_.contains(id) ? Tier::stored : Tier::spilled;
}

void Contents::recount_spans() {
  for (const Tier tier : {Tier::stored, Tier::spilled}) {
    spans(tier).recount([&](IdRange ids) {
      std::uint64_t count = 0;
      for_each_kept(ids, tier, [&](IdRange part) { count += part.count; });
      return count;
    });
  }
}

IdSet Contents::lost_among(const IdSet& not_found, Tier tier, const Extent& extent) const {
  IdSet lost;
  const auto add_if_placed_there = [&](IdRange range) {
    while (const auto part = spans(tier).first_within(range)) {
      if (spans(tier).find(part->first)->extent == extent) lost.add(*part);
      range = between(part->end(), range.end());
    }
  };
  for (const IdRange& range : not_found) {
    for_each_kept(range, tier,
                  [&](IdRange kept) { for_each_gap(residents_, kept, add_if_placed_there); });
  }
  return lost;
}

void Contents::note_read(IdRange ids) {
  if (std::exchange(read_end_, ids.end()) != ids.first || ids.first.offset() == 0) return;
  Resident* passed = residents_.find({ids.first.high, ids.first.low - 1});
  if (passed != nullptr && passed->shelf == Shelf::cached) residents_.memory().demote(*passed);
}

bool Contents::is_read_soon(const Run& run, std::uint64_t distance_bytes) const {
  const auto next = live_.first_from(read_end_);
  if (!next || !same_lane_and_epoch(next->first, run.first)) return false;
  if (run.first <= next->first) return run.ids().contains(next->first);
  return run.first - next->first < distance_bytes * run.batch.count / run.batch.bytes.size();
}

}  // namespace warren::storage
