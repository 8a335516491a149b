#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// A file of checksummed records after a magic and a version. docs/controller.md has the bytes.
namespace warren::raft {

struct FileFormat {
  std::string_view magic;
  std::uint32_t version = 0;
};

// A whole file with one record. It must be written atomically.
std::string first_record(const FileFormat& format, std::string_view payload);
// What to append to a file of `file_bytes`. Sync each before writing the next.
std::string next_record(std::uint64_t file_bytes, std::string_view payload);

struct Records {
  std::vector<std::string_view> payloads;  // At least one.
  std::uint64_t intact_bytes = 0;          // What follows is an append that was cut short.
};

// Fails on damage that a power cut cannot explain. `path` is for the error.
Result<Records> parse_records(const FileFormat& format, std::string_view file,
                              std::string_view path);

}  // namespace warren::raft
