#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "storage/record.h"

namespace warren::storage {

// What one write and sync adds to the write-ahead log. It survives a crash whole or not at all.
struct Frame {
  RecordNumber first_record = 0;
  std::uint32_t record_count = 0;
  std::string records;
  std::vector<Bytes> packed;  // The messages of each of the records' runs.
  std::uint64_t packed_bytes = 0;

  bool empty() const { return record_count == 0; }
  RecordNumber end() const { return first_record + record_count; }
  std::uint64_t bytes() const { return records.size() + packed_bytes; }
  // With the padding that keeps the next frame out of its disk blocks.
  std::uint64_t bytes_on_disk() const;

  // `runs` holds the messages of the record's runs, and is moved from.
  void append(const Record& record, std::span<Bytes> runs);
  // `next` starts where this ends, unless this is empty.
  void append(Frame next);
  void drop_below(RecordNumber record);

  // Gives `put` its bytes on disk, in order.
  Status lay_out(std::uint64_t salt, std::uint64_t segment,
                 const std::function<Status(std::string_view)>& put) const;
};

struct FoundRecord {
  Record record;
  std::vector<Run> runs;  // One that failed its checksum has no bytes.
};

struct FoundFrame {
  RecordNumber first_record = 0;
  RecordNumber end = 0;
  std::uint64_t end_position = 0;
  std::vector<FoundRecord> records;  // None if they are unreadable.
  bool is_whole = false;
};

bool starts_with_other_segment(std::string_view file, std::uint64_t salt, std::uint64_t segment);
// Visits, in order, those of which either copy of the header is left.
void find_frames(const Bytes& file, std::uint64_t salt, std::uint64_t segment,
                 const std::function<void(FoundFrame)>& visit);

}  // namespace warren::storage
