#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "storage/relocation.h"

namespace warren::storage {

// Finds out how much of each message file is still needed, and what is worth rewriting. Use it at
// once: it does not follow later changes.
class Survey {
 public:
  Survey(Inventory& inventory, Instant now);

  // The files that hold nothing which is kept.
  std::vector<FileNumber> dead_files() const;
  // Some are mostly dead, but die so fast that a copy would soon be dead too.
  bool spares_files() const { return spares_files_; }
  // Takes the spans of mostly dead files, which bounds the disk, and rows of small spans, which
  // bounds the memory. It may be empty.
  Compaction plan_compaction(Tier tier) const;

 private:
  void judge(FileNumber number, Inventory::File& file, Instant now);

  const Inventory& inventory_;
  std::map<FileNumber, std::uint64_t> kept_bytes_;
  std::set<FileNumber> worth_copying_;
  bool spares_files_ = false;
};

}  // namespace warren::storage
