#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "message/message_id.h"

namespace warren {

class Encoder;
class Decoder;

// A set of message ids, kept as ranges: a backlog of any length in order is one entry.
class IdSet {
  // Ranges are disjoint, so growing or trimming one in place keeps the order.
  struct Entry {
    mutable IdRange range;
    operator const IdRange&() const { return range; }
  };
  struct ByFirst {
    using is_transparent = void;
    static MessageId key(const Entry& entry) { return entry.range.first; }
    static MessageId key(MessageId id) { return id; }
    bool operator()(const auto& left, const auto& right) const { return key(left) < key(right); }
  };
  using Entries = std::set<Entry, ByFirst>;

 public:
  IdSet() = default;
  explicit IdSet(const std::vector<IdRange>& ranges);

  bool empty() const { return entries_.empty(); }
  std::uint64_t count() const { return entries_.empty() ? 0 : count_; }
  std::size_t range_count() const { return entries_.size(); }
  IdRange front() const { return entries_.begin()->range; }
  // Iterate as `for (const IdRange& range : set)`.
  Entries::const_iterator begin() const { return entries_.begin(); }
  Entries::const_iterator end() const { return entries_.end(); }
  std::vector<IdRange> ranges() const { return {begin(), end()}; }

  bool contains(MessageId id) const;
  // The lowest run of members at or above `id`.
  std::optional<IdRange> first_from(MessageId id) const;
  // The lowest run of members inside `range`.
  std::optional<IdRange> first_within(IdRange range) const;
  // Calls `visit` with each run of members inside `range`. It may change the set.
  template <class Visit>
  void for_each_within(IdRange range, Visit visit) const {
    while (const auto part = first_within(range)) {
      range = {part->end(), range.end() - part->end()};
      visit(*part);
    }
  }

  // Both return how many ids they changed.
  std::uint64_t add(IdRange range);
  std::uint64_t remove(IdRange range);
  void add(const IdSet& other);
  void remove(const IdSet& other);
  IdSet intersection(const IdSet& other) const;
  void clear() { entries_.clear(); }

  void encode(Encoder& encoder) const;
  void decode(Decoder& decoder);
  friend bool operator==(const IdSet& left, const IdSet& right) {
    return left.ranges() == right.ranges();
  }

 private:
  Entries::const_iterator first_ending_after(MessageId id) const;

  Entries entries_;
  std::uint64_t count_ = 0;  // Means nothing while there are no entries, as after a move.
};

// Appends to a list of ranges, joining neighbours.
void append_range(std::vector<IdRange>& ranges, IdRange range);

}  // namespace warren
