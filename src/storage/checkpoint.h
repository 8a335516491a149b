#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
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
  std::optional<Damage> damage;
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
  // The store had been closed, so no later record was promised to anyone.
  bool is_final = false;
};

// Two files with the same checkpoint, because every message of the shard is found through it. They
// are overwritten one after the other and have space to spare, so that works on a full disk. Every
// call blocks.
class CheckpointFiles {
 public:
  // Creates the files that are missing, durably.
  static Result<CheckpointFiles> open(io::FileSystem& files, const std::string& folder,
                                      const Sizes& sizes);
  // Empty if both are damaged.
  Result<std::optional<Checkpoint>> read();
  // Until this has succeeded, recovery may find this checkpoint or one before.
  Status write(const Checkpoint& checkpoint);

 private:
  Status make_room(io::File& file, std::uint64_t needed_bytes) const;

  std::string folder_;
  std::uint64_t spare_bytes_ = 0;
  std::array<std::unique_ptr<io::File>, 2> copies_;
  std::size_t trusted_ = 0;  // This copy is known to be whole, so it is overwritten last.
};

}  // namespace warren::storage
