#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "storage/contents.h"

namespace warren::storage {

// Kept messages of one log that turned out to be unreadable.
struct Loss {
  LogKey log;
  IdSet ids;
};

// All that one shard holds. It belongs to the shard's loop; jobs get copies of what they need.
struct Inventory {
  struct File {
    std::uint64_t bytes = 0;
    bool in_checkpoint = false;  // Then it must stay until a later checkpoint is on disk.
    // Once it is mostly dead: what it kept when it last shrank much, and until when that spares it.
    std::uint64_t kept_bytes = UINT64_MAX;
    Instant spared_until{};
  };

  Inventory(std::string shard_folder, const Sizes& shard_sizes)
      : folder(std::move(shard_folder)), sizes(shard_sizes), memory(sizes) {}

  Contents* find(LogId id);
  Contents* find(LogKey key);
  Contents& create(LogId id, bool durable);

  Destination destination(Tier tier) const;
  void add_files(const Written& written);

  Checkpoint checkpoint(const WalTail& tail);
  // Adds one log, and the files that it needs.
  void describe(Contents& log, Checkpoint& checkpoint) const;
  // Call the first before the checkpoint is written, and the second once that has succeeded.
  void note_writing(const Checkpoint& checkpoint);
  void note_written(const Checkpoint& checkpoint);

  const std::string folder;
  const Sizes sizes;
  Memory memory;
  std::map<LogId, Contents> logs;
  std::map<FileNumber, File> files;
  FileNumber next_file = 0;
  std::uint64_t instances = 0;
  // As in Checkpoint.
  bool logs_in_doubt = false;
  FileNumber first_own_file = 0;
  bool is_final = false;
};

}  // namespace warren::storage
