#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "storage/inventory.h"
#include "storage/wal.h"

namespace warren::storage {

struct Recovered {
  std::unique_ptr<Inventory> inventory;
  CheckpointFiles checkpoints;
  SegmentWriter segments;
  SealFile seal;
  WalStart start;
  bool has_doubtful_tail = false;  // As in Store.
};

// Makes the files of a shard that holds what `checkpoint` says. Blocks.
Status create_shard(io::FileSystem& files, const std::string& folder, const Sizes& sizes,
                    const Checkpoint& checkpoint);

// Reads a shard's checkpoint and write-ahead log, moves the live messages of the latter to message
// files, and starts an empty write-ahead log with a new salt. If the disk has no space for those
// messages they stay in memory, and the old log goes on. Blocks.
Result<Recovered> recover(io::FileSystem& files, const std::string& folder, const Sizes& sizes,
                          std::uint64_t seed);

}  // namespace warren::storage
