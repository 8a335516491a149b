#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "base/result.h"
#include "io/disk.h"
#include "raft/types.h"

namespace warren::raft {

// Keeps a node's Stored in one file: a whole copy, then amendments. Every call blocks.
class Journal {
 public:
  static constexpr const char* file_name = "journal";

  Journal(io::FileSystem& files, std::string folder) : files_(files), folder_(std::move(folder)) {}

  // Changes nothing on disk.
  Result<Stored> read();
  // Reads, drops an append that was cut short, and makes the rest durable.
  Result<Stored> recover();
  // Durable when it returns. After a shortage, the same write may be tried again.
  Status write(const Write& write);

 private:
  std::string path() const { return folder_ + "/" + file_name; }
  Status replace(const Stored& stored);
  Status open_file();
  Status rewrite_with(const Amendment& amendment);
  Status append(const Amendment& amendment);

  io::FileSystem& files_;
  std::string folder_;
  std::unique_ptr<io::File> file_;  // Null unless it is ready for an append.
  std::uint64_t used_bytes_ = 0;
  std::uint64_t file_bytes_ = 0;
};

}  // namespace warren::raft
