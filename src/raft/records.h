#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "io/disk.h"
#include "io/preamble.h"

// A file of fixed size that holds checksummed records, and zeros after them. So appending to it
// needs no free space. docs/controller.md has the bytes.
namespace warren::raft {

using io::FileFormat;

// Replaces `folder`/`name` durably with a file of one record and, if the disk has the space, at
// least `room_bytes` for more. A spare file beside it lets that succeed on a full disk.
Status replace_records(io::FileSystem& files, const std::string& folder, const std::string& name,
                       const FileFormat& format, std::string_view payload,
                       std::uint64_t room_bytes);

// What to write at `position`. Sync each before writing the next.
std::string next_record(std::uint64_t position, std::string_view payload);
// What to write after a record once that is synced, to show that it is no write cut short. The
// next record overwrites it.
inline std::string seal_at(std::uint64_t position) {
  return next_record(position, {});
}

struct Records {
  std::vector<std::string_view> payloads;  // At least one.
  std::uint64_t intact_bytes = 0;          // What follows is a seal, or a write cut short.
};

// Fails on damage that a power cut cannot explain. `path` is for the error.
Result<Records> parse_records(const FileFormat& format, std::string_view file,
                              std::string_view path);

}  // namespace warren::raft
