#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "message/change.h"
#include "message/id_set.h"
#include "storage/checkpoint.h"
#include "storage/memory.h"
#include "storage/ranges.h"
#include "storage/span_map.h"
#include "storage/store.h"

namespace warren::storage {

// Names a log across a job on a worker, during which it may be erased and its id used again.
struct LogKey {
  LogId id{};
  std::uint64_t instance = 0;
  friend auto operator<=>(const LogKey&, const LogKey&) = default;
};

// What one log holds, and where. It does no IO. A message that is live or staged is "kept"; each
// kept message is resident, or in the extent that its tier's span names, or both.
class Contents {
 public:
  Contents(LogKey key, bool durable, Memory& memory)
      : key_(key), durable_(durable), residents_(*this, memory) {}

  LogKey key() const { return key_; }
  bool durable() const { return durable_; }
  const std::optional<Damage>& damage() const { return damage_; }
  const IdSet& live() const { return live_; }
  const IdSet& staged() const { return staged_; }
  const Marks& marks() const { return marks_; }
  // The number of its first record, or zero if it has none.
  RecordNumber birth() const { return birth_; }
  void set_birth(RecordNumber record) { birth_ = record; }

  bool needs_record(const Run& run) const { return durable_ && run.persistent; }
  // `record` is the one that holds the run, if it needs one.
  void add(const Run& run, RecordNumber record);
  void stage(const Run& run, RecordNumber record);
  // Returns whether that removed a message which had a record.
  bool remove(IdRange range) { return release(live_, range); }
  void unstage(IdRange range) { release(staged_, range); }
  void mark(const MarkKey& key, const std::string& value);
  void install(IdSet live, Marks marks);
  void lose(const IdSet& lost);
  // Records were lost, and may have been this log's.
  void doubt();

  Footprint footprint() const;
  LogImage image() const;
  // The live messages that have a record.
  std::vector<IdRange> recorded_live() const { return recorded(live_); }
  // Spans and residents are left to the caller.
  void restore(const LogImage& image);
  // Makes the run resident without changing what is kept. Recovery passes a damaged run without
  // its bytes, which is then kept but nowhere to be found.
  void hold(Run run, RecordNumber record);

  std::optional<IdRange> first_kept(IdRange range) const;
  template <class Visit>
  void for_each_kept(IdRange range, Tier tier, Visit visit) const {
    if (tier == Tier::stored && !durable_) return;
    while (const auto part = first_kept(range)) {
      range = between(part->end(), range.end());
      if (!durable_) {
        visit(*part);
      } else if (tier == Tier::spilled) {
        transient_.for_each_within(*part, visit);
      } else {
        for_each_gap(transient_, *part, visit);
      }
    }
  }

  Residents& residents() { return residents_; }
  SpanMap& spans(Tier tier) { return spans_[raw(tier)]; }
  const SpanMap& spans(Tier tier) const { return spans_[raw(tier)]; }
  bool has_spans() const { return !spans_[0].entries().empty() || !spans_[1].entries().empty(); }
  Tier tier_of(MessageId id) const;
  void recount_spans();
  // Of the ids that a search did not find in `extent`, those that should have been there.
  IdSet lost_among(const IdSet& not_found, Tier tier, const Extent& extent) const;

  // A cached run that its reader has gone past becomes the first to be evicted.
  void note_read(IdRange ids);
  // Whether a reader that goes on in order reaches the run within about `distance_bytes`.
  bool is_read_soon(const Run& run, std::uint64_t distance_bytes) const;

 private:
  void admit(const Run& run, RecordNumber record, IdSet& into, IdSet& other);
  bool release(IdSet& from, IdRange range);
  std::vector<IdRange> recorded(const IdSet& ids) const;

  LogKey key_;
  bool durable_;
  std::optional<Damage> damage_;
  RecordNumber birth_ = 0;
  IdSet live_;
  IdSet staged_;
  IdSet transient_;  // The kept messages that have no record. Empty unless the log is durable.
  Marks marks_;
  Residents residents_;
  std::array<SpanMap, 2> spans_;
  MessageId read_end_;
};

}  // namespace warren::storage
