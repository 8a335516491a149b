#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/disk.h"
#include "message/change.h"
#include "storage/span_map.h"

namespace warren::storage {

// A durable log, less its transient messages.
struct LogImage {
  LogId id{};
  RecordNumber birth = 0;
  bool damaged = false;
  std::vector<IdRange> live;
  std::vector<IdRange> staged;
  Marks marks;
  std::vector<Span> spans;
};

// Where recovery reads the write-ahead log.
struct WalTail {
  std::uint64_t salt = 0;
  std::uint64_t first_segment = 0;
  // From this record on, runs may be in no message file.
  RecordNumber first_unfiled = 1;
  // From this record on, changes are not in the checkpoint.
  RecordNumber first_unapplied = 1;
};

// A shard's durable logs at one moment.
struct Checkpoint {
  WalTail tail;
  // Records were lost, so a log that is not listed may have existed.
  bool logs_in_doubt = false;
  // Message files with lower numbers belonged to a lost checkpoint, and are left for an operator.
  FileNumber first_own_file = 0;
  std::map<FileNumber, std::uint64_t> file_bytes;
  std::vector<LogImage> logs;
};

inline constexpr const char* checkpoint_file_name = "checkpoint";

// Both block. Reading gives nothing if the file is damaged, and an error if its format is newer.
Status write_checkpoint(io::FileSystem& files, const std::string& folder,
                        const Checkpoint& checkpoint);
Result<std::optional<Checkpoint>> read_checkpoint(io::FileSystem& files, const std::string& folder);

}  // namespace warren::storage
