#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>

#include "base/time.h"
#include "io/actor.h"
#include "io/trouble.h"
#include "storage/seal.h"
#include "storage/segment_files.h"

namespace warren::storage {

struct Segment {
  std::uint64_t number = 0;
  RecordNumber first_record = 0;
};

// Where a boot goes on writing.
struct WalStart {
  std::uint64_t salt = 0;
  RecordNumber next_record = 1;
  std::deque<Segment> segments{Segment{}};  // In use, oldest first.
  std::uint64_t position = 0;               // Of the next frame, in the newest segment.
};

// A shard's write-ahead log, as its loop sees it: gathers records into a frame while the worker
// writes the one before, and keeps track of which segments are in use.
class Wal {
 public:
  // `on_written` runs on the loop after each frame. It gets no shortage: that is waited out.
  Wal(const io::Environment& environment, SegmentWriter writer, SealFile seal, const Sizes& sizes,
      WalStart start, std::function<void(const Status&)> on_written);

  std::uint64_t salt() const { return salt_; }
  RecordNumber next_record() const { return gathering_.end(); }
  // Every record below this one is on disk.
  RecordNumber synced_end() const { return synced_end_; }

  // `packed` holds the messages of the record's runs, and is moved from.
  void append(const Record& record, std::span<Bytes> packed);
  // What has been appended is to be synced without delay.
  void hurry() { hurried_end_ = next_record(); }
  // With `is_thrifty`, records that nobody waits for gather longer, to spare the reserved space.
  Instant end_turn(Instant now, bool is_thrifty);

  // The last write failed, and will be tried again.
  bool is_stuck() const { return writing_retry_.is_failing(); }
  bool lacks_space() const { return writing_retry_.lacks_space() || reserving_retry_.is_failing(); }
  // Whether this much more fits in the newest segment.
  bool has_room_for(std::uint64_t bytes) const {
    return !is_stuck() && position_ + gathering_.bytes_on_disk() + bytes <= sizes_.segment_bytes;
  }
  bool has_due_records(Instant now) const;
  // A checkpoint has put the records below `end` on disk, so they need no frame.
  void skip_below(RecordNumber end);

  // While either holds, writers should wait.
  bool is_behind() const { return gathering_.bytes() > sizes_.evict_to_bytes; }
  bool is_out_of_segments() const;
  // The oldest segment is due once a whole segment has been written after it. By then a queue that
  // flows has no use for what is in it. It is due earlier if its space is needed.
  bool retirement_is_due() const {
    return segments_.size() > (reserving_retry_.is_failing() ? 1 : 2);
  }
  // While retirement is due: the records below this one are in the oldest segment.
  RecordNumber oldest_segment_end() const { return segments_[1].first_record; }
  std::uint64_t segment_of(RecordNumber record) const;
  // Their files will be overwritten.
  void retire_below(std::uint64_t segment);

 private:
  WalPlace place() const { return {segments_.back().number, position_}; }
  std::uint64_t oldest_segment() const { return segments_.front().number; }
  void start_write();
  Status write(WalPlace place);
  void finish_write(std::uint64_t size);
  void start_reserving();
  void note_reserved(const Status& reserved);
  bool should_fill() const;
  void start_filling();
  void start_sealing();

  io::Clock& clock_;
  io::Worker& worker_;
  io::Worker& bulk_worker_;
  const Sizes sizes_;
  const std::uint64_t salt_;
  std::function<void(const Status&)> on_written_;

  Frame gathering_;
  RecordNumber hurried_end_ = 0;
  Instant write_at_ = never;
  RecordNumber synced_end_;
  std::deque<Segment> segments_;
  std::uint64_t position_;
  io::Retry writing_retry_;
  io::Retry reserving_retry_;
  Instant seal_at_ = never;
  bool is_sealing_ = false;
  bool is_filled_ = false;  // Or given up, for lack of space.

  bool busy_ = false;
  // While `busy_`, these belong to the worker.
  SegmentWriter writer_;
  SealFile seal_;
  Frame writing_;
  Status outcome_;
  Status reserved_;
};

}  // namespace warren::storage
