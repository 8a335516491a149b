#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "storage/inventory.h"
#include "storage/segment_files.h"

namespace warren::storage {

struct Recovered {
  std::unique_ptr<Inventory> inventory;
  SegmentWriter segments;
  WalTail tail;  // Where the new, empty write-ahead log starts.
};

// Reads a shard's checkpoint and write-ahead log, moves the live messages of the latter to message
// files, and writes a checkpoint with a new salt. So a write-ahead log never outlasts a boot, and
// nothing is ever appended to a torn tail. Blocks.
Result<Recovered> recover(io::FileSystem& files, const std::string& folder, const Sizes& sizes,
                          std::uint64_t seed);

}  // namespace warren::storage
