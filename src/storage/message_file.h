#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/disk.h"
#include "storage/format.h"
#include "storage/sizes.h"

// Message files hold the runs that have left memory. One is written once and never changed. All
// that is declared here blocks.
namespace warren::storage {

enum class Tier : std::uint8_t {
  stored,   // Persistent messages of durable logs: synced, and listed in checkpoints.
  spilled,  // All others: never recovered.
};

// One log's part of one message file: blocks of runs in id order, then an index of the blocks.
struct Extent {
  FileNumber file = 0;
  std::uint64_t index_position = 0;
  std::uint32_t index_bytes = 0;
  std::uint32_t index_checksum = 0;
  std::uint64_t bytes_per_message = 0;  // On average, with all overhead.
  friend bool operator==(const Extent&, const Extent&) = default;
};

std::string message_file_path(const std::string& folder, FileNumber number);
// Empty if this is not the name of a message file.
std::optional<FileNumber> message_file_number(std::string_view name);

struct Destination {
  std::string folder;
  FileNumber first_file = 0;
  Tier tier = Tier::stored;
  Sizes sizes;
  std::uint64_t backlog_count = 0;  // How many logs may come to be read together.
};

struct Written {
  std::map<LogId, Extent> extents;
  std::map<FileNumber, std::uint64_t> file_bytes;
};

// Each log has at least one run, and its runs are disjoint.
using RunsByLog = std::map<LogId, std::vector<Run>>;
Result<Written> write_message_files(io::FileSystem& files, const Destination& destination,
                                    RunsByLog runs);

struct IndexedBlock {
  MessageId first;
  std::uint64_t position = 0;
  std::uint64_t bytes = 0;
  std::uint32_t checksum = 0;
};

// Neighbouring blocks of one extent: all of its messages from the first block up to `end`.
struct IndexPart {
  Extent extent;
  std::vector<IndexedBlock> blocks;
  MessageId end{UINT64_MAX, UINT64_MAX};

  bool covers(const Extent& wanted, MessageId id) const {
    return wanted == extent && !blocks.empty() && blocks.front().first <= id && id < end;
  }
};

// Damage is no error here: its messages are just not found.
class ExtentReader {
 public:
  struct Found {
    IdRange searched;
    std::vector<Run> runs;  // In order, within `searched`. They share one allocation.
  };

  static Result<ExtentReader> open(io::FileSystem& files, const std::string& folder,
                                   const Extent& extent);
  // Reads no index. Searches must start within `index`, and stop at its end.
  static Result<ExtentReader> open(io::FileSystem& files, const std::string& folder,
                                   IndexPart index);
  // At most `block_count` blocks, from the one that would hold `id`.
  IndexPart index_from(MessageId id, std::size_t block_count) const;
  // Searches from the start of `range`, through as many blocks as fit in `bytes_max` but at least
  // one.
  Result<Found> read(IdRange range, std::uint64_t bytes_max);

 private:
  std::vector<IndexedBlock>::const_iterator block_for(MessageId id) const;

  std::unique_ptr<io::File> file_;
  IndexPart index_;
};

}  // namespace warren::storage
