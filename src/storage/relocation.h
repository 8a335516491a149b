#pragma once

#include <cstdint>
#include <vector>

#include "storage/inventory.h"

// The two jobs that write message files. Each is planned on the loop, `run` on any thread, and
// finished on the loop. The logs may change meanwhile, but their spans only by being erased whole:
// a shard has one such job at a time.
namespace warren::storage {

// Moves what is still kept of a shelf's oldest runs from memory to message files.
class Eviction {
 public:
  // Takes the runs stamped below `stamp_end`, and then more until they cost `bytes_min`.
  Eviction(Inventory& inventory, Shelf shelf, std::uint64_t stamp_end, std::uint64_t bytes_min);
  Status run(io::FileSystem& files);
  void finish(Inventory& inventory);

 private:
  Shelf shelf_;
  std::uint64_t stamp_end_;
  Destination destination_;
  RunsByLog runs_;
  Written written_;
};

// Copies what is still kept of some spans to new message files, where each log's are together.
class Compaction {
 public:
  Compaction(std::string source_folder, Destination destination)
      : source_folder_(std::move(source_folder)), destination_(std::move(destination)) {}

  // A log's spans must be added in order.
  void add(const Contents& log, const SpanMap::Entry& entry);
  bool empty() const { return sources_.empty(); }
  // Whether it has as much as one job should hold in memory.
  bool full() const { return bytes_ >= destination_.sizes.segment_bytes; }

  Status run(io::FileSystem& files);
  std::vector<Loss> finish(Inventory& inventory);

 private:
  struct Source {
    LogKey log;
    Span span;
    IdSet wanted;  // After `run`, those that were not found.
  };
  Status gather(io::FileSystem& files, Source& source, RunsByLog& runs) const;

  std::string source_folder_;
  Destination destination_;
  std::vector<Source> sources_;
  std::uint64_t bytes_ = 0;
  Written written_;
};

}  // namespace warren::storage
