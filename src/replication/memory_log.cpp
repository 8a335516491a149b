#include "replication/memory_log.h"

namespace warren::replication {

void MemoryLog::keep(Run run, IdSet& among) {
  among.add(run.ids());
  while (run.batch.count > 0) {
    const Run one = run.take_front(1);
    messages_[one.first] = one;
  }
}

void MemoryLog::drop(IdRange range, IdSet& among) {
  among.for_each_within(range, [&](IdRange part) {
    among.remove(part);
    messages_.erase(messages_.lower_bound(part.first), messages_.lower_bound(part.end()));
  });
}

storage::Ticket MemoryLog::apply(const Change& change) {
  for (const Run& run : change.added) keep(run, live_);
  for (const IdRange& range : change.removed) drop(range, live_);
  for (const auto* marks : {&change.noted, &change.marked}) {
    for (const auto& [key, value] : *marks) {
      marks_[key] = value;
      if (value.empty()) marks_.erase(key);
    }
  }
  return {};
}

storage::Ticket MemoryLog::stage(const Run& run) {
  keep(run, staged_);
  return {};
}

void MemoryLog::unstage(IdRange range) {
  drop(range, staged_);
}

storage::Ticket MemoryLog::install(const IdSet& live, Marks marks) {
  live_ = live;
  staged_.clear();
  marks_ = std::move(marks);
  std::erase_if(messages_, [this](const auto& entry) { return !live_.contains(entry.first); });
  return {};
}

}  // namespace warren::replication
