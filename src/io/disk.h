#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace warren::io {

// With FileMode::direct, positions, sizes and buffer addresses are multiples of this.
inline constexpr std::size_t direct_alignment_bytes = 4096;

// Every call blocks. A power cut keeps any part, or none, of what was written since the last sync.
class File {
 public:
  virtual ~File() = default;
  virtual Result<std::uint64_t> size() = 0;
  // Returns fewer bytes than asked for only at the end of the file.
  virtual Result<std::size_t> read(std::uint64_t position, std::span<char> into) = 0;
  // Writes the parts one after another.
  virtual Status write(std::uint64_t position, std::span<const std::string_view> parts) = 0;
  virtual Status truncate(std::uint64_t size) = 0;
  // After a failure the file's contents are unknown: never retry.
  virtual Status sync() = 0;

  Status write(std::uint64_t position, std::string_view bytes) {
    return write(position, std::span(&bytes, 1));
  }
};

enum class FileMode : std::uint8_t {
  existing,  // Fails if there is no such file.
  create,    // Creates the file if it is missing; never empties it.
  direct,    // Like `create`, and bypasses the page cache where the file system allows that.
};

// A node's data folder; paths are relative to it. Any thread may call it. A new, renamed or removed
// name survives a power cut only once its folder has been synced.
class FileSystem {
 public:
  virtual ~FileSystem() = default;
  virtual Result<std::unique_ptr<File>> open(const std::string& path, FileMode mode) = 0;
  // The names in a folder, sorted.
  virtual Result<std::vector<std::string>> list(const std::string& folder) = 0;
  // Creates the folder and its parents if they are missing, durably.
  virtual Status make_folder(const std::string& folder) = 0;
  virtual Status sync_folder(const std::string& folder) = 0;
  virtual Status rename(const std::string& from, const std::string& to) = 0;
  // Removes a file, or a folder with all that it holds. A missing one is no error.
  virtual Status remove(const std::string& path) = 0;
};

Result<std::string> read_file(FileSystem& files, const std::string& path);
// Replaces `folder`/`name` durably; a power cut leaves the old contents or the new.
Status replace_file(FileSystem& files, const std::string& folder, const std::string& name,
                    std::string_view contents);

// Runs blocking work away from an event loop, one job at a time, in order.
class Worker {
 public:
  virtual ~Worker() = default;
  // `done` runs afterwards, on the loop that submitted the job. When a node stops, its workers are
  // stopped before its actors are destroyed, and no `done` runs after that.
  virtual void submit(std::function<void()> work, std::function<void()> done) = 0;
};

}  // namespace warren::io
