#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "storage/relocation.h"

namespace warren::storage {

// Finds out how much of each message file is still needed, and what is worth rewriting. Use it at
// once: it does not follow later changes.
class Survey {
 public:
  explicit Survey(Inventory& inventory);

  // The files that hold nothing which is kept.
  std::vector<FileNumber> dead_files() const;
  // Takes the spans of mostly dead files, which bounds the disk, and rows of small spans, which
  // bounds the memory. It may be empty.
  Compaction plan_compaction(Tier tier) const;

 private:
  bool is_mostly_dead(FileNumber file) const;

  const Inventory& inventory_;
  std::map<FileNumber, std::uint64_t> kept_bytes_;
};

}  // namespace warren::storage
