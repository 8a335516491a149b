#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>

#include "base/time.h"
#include "storage/record.h"
#include "storage/segment_files.h"

namespace warren::storage {

// A shard's write-ahead log, as its loop sees it: gathers records into a frame while the worker
// writes the one before, and keeps track of which segments are in use.
class Wal {
 public:
  // `on_written` runs on the loop after each frame. After a failure nothing more is written.
  Wal(SegmentWriter writer, io::Worker& worker, const Sizes& sizes, std::uint64_t salt,
      RecordNumber next_record, std::function<void(const Status&)> on_written);

  std::uint64_t salt() const { return salt_; }
  RecordNumber next_record() const { return gathering_.first_record + gathering_.record_count; }
  // Every record below this one is on disk.
  RecordNumber synced_end() const { return synced_end_; }

  // `packed` holds the messages of the record's runs, and is moved from.
  void append(const Record& record, std::span<Bytes> packed);
  // What has been appended is to be synced without delay.
  void hurry() { hurried_ = gathering_.record_count > 0; }
  Instant end_turn(Instant now);

  // Whether writers should wait for the disk, or for a segment to retire.
  bool is_behind() const;
  // The oldest segment is due once a whole segment has been written after it. By then a queue that
  // flows has no use for what is in it.
  bool retirement_is_due() const { return segments_.size() > 2; }
  // While retirement is due: the records below this one are in the oldest segment.
  RecordNumber oldest_segment_end() const { return segments_[1].first_record; }
  std::uint64_t segment_of(RecordNumber record) const;
  // Their files will be overwritten.
  void retire_below(std::uint64_t segment);

 private:
  struct Segment {
    std::uint64_t number;
    RecordNumber first_record;
  };

  void start_write();
  void finish_write();

  io::Worker& worker_;
  const Sizes sizes_;
  const std::uint64_t salt_;
  std::function<void(const Status&)> on_written_;

  Frame gathering_;
  bool hurried_ = false;
  Instant write_at_ = never;
  RecordNumber synced_end_;
  std::deque<Segment> segments_;  // In use, oldest first.
  std::uint64_t position_ = 0;    // Of the next frame, in the newest segment.

  bool busy_ = false;
  // While `busy_`, these three belong to the worker.
  SegmentWriter writer_;
  Frame writing_;
  Status outcome_;
};

}  // namespace warren::storage
