#pragma once

#include <cstdint>
#include <utility>

#include "base/codec.h"
#include "message/change.h"

// What a queue's primary leaves in the log's marks for its successors. This is a stored format.
namespace warren::queue {

enum class MarkKind : std::uint8_t {
  publisher = 1,  // (node, shard): its incarnation, and its last publication's sequence number.
  refusal,        // (node + shard, sequence number): how many of that publication were accepted.
  returns,        // A range's first id: how often its messages have come back, and how many.
  departure,      // A range's first id: how many messages are on their way out, and why.
  exposure,       // Which messages may have been handed out.
};

inline MarkKey mark_key(MarkKind kind, std::uint64_t high, std::uint64_t low) {
  return {static_cast<std::uint8_t>(kind), high, low};
}

inline MarkKey mark_key(MarkKind kind, MessageId id) {
  return mark_key(kind, id.high, id.low);
}

template <class Value>
void set_mark(Change& change, MarkKey key, const Value& value) {
  change.marked.emplace_back(key, encoded(value));
}

inline void erase_mark(Change& change, MarkKey key) {
  change.marked.emplace_back(key, "");
}

// Calls `visit(key, value)` for each mark of one kind.
template <class Value, class Visit>
void for_each_mark(const Marks& marks, MarkKind kind, Visit visit) {
  const MarkKey first = mark_key(kind, 0, 0);
  for (auto mark = marks.lower_bound(first); mark != marks.end() && mark->first.kind == first.kind;
       ++mark) {
    const std::optional<Value> value = decoded<Value>(mark->second);
    WARREN_CHECK(value);
    visit(mark->first, *value);
  }
}

}  // namespace warren::queue
