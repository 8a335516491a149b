#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "message/change.h"
#include "storage/format.h"

namespace warren::storage {

// One step of one durable log, as the write-ahead log holds it.
struct Record {
  enum class Kind : std::uint8_t {
    change,   // Adds `runs`, removes `ranges` and sets `marks`.
    stage,    // Stages `runs`.
    install,  // Makes `ranges` the live set and `marks` the marks.
    lose,     // Removes `ranges` and marks the log damaged.
    erase,
    doubt,   // Marks the log damaged, by the loss of records that may have been its own.
    repeat,  // Changes nothing. `runs` are copies from a segment that is to retire.
  };

  LogId log{};
  // The number of the log's first record, which tells it from an erased log with the same id.
  RecordNumber birth = 0;
  Kind kind = Kind::change;
  std::vector<RunHead> runs;
  std::vector<IdRange> ranges;
  std::vector<std::pair<MarkKey, std::string>> marks;
};

}  // namespace warren::storage
