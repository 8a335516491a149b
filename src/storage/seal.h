#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "io/disk.h"
#include "storage/format.h"

namespace warren::storage {

// Says that every record below `synced_end` has been synced. If recovery cannot find one of those,
// the cause is damage and not a write that was cut short.
struct Seal {
  std::uint64_t salt = 0;
  RecordNumber synced_end = 0;
};

// Holds the latest seal, within one sector. Every call blocks.
class SealFile {
 public:
  static Result<SealFile> open(io::FileSystem& files, const std::string& folder);

  // Empty if the file is damaged.
  Result<std::optional<Seal>> read();
  // Only reaches the page cache, so it costs a commit no second wait for the disk.
  Status write(const Seal& seal);
  // Another thread may be writing meanwhile.
  Status sync() { return file_->sync(); }

 private:
  std::unique_ptr<io::File> file_;
};

}  // namespace warren::storage
