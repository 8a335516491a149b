#include "config/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "config/text.h"

namespace warren::config {
namespace {

constexpr std::size_t small_file_bytes_max = 1 << 20;

Result<std::string> read_all(int file, const std::string& name, std::size_t bytes_max) {
  std::string contents;
  std::array<char, 4096> block{};
  while (contents.size() <= bytes_max) {
    const ssize_t count = ::read(file, block.data(), block.size());
    if (count == 0) return contents;
    if (count < 0) return system_error("cannot read " + name);
    contents.append(block.data(), count);
  }
  return Error{fmt::format("{} is larger than {} MiB", name, bytes_max >> 20)};
}

bool write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file, bytes.data(), bytes.size());
    if (count < 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

}  // namespace

bool exists(const std::string& path) {
  return ::access(path.c_str(), F_OK) == 0;
}

std::vector<std::string> matching_paths(const std::string& pattern) {
  glob_t found{};
  ::glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

Result<std::string> read_file(const std::string& path, std::size_t bytes_max) {
  if (path == "-") return read_all(STDIN_FILENO, "standard input", bytes_max);
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return system_error("cannot read " + path);
  return read_all(file.get(), path, bytes_max);
}

Status replace_file(const std::string& path, std::string_view contents, unsigned mode) {
  struct stat old {};
  const bool existed = ::lstat(path.c_str(), &old) == 0;
  // A link, a pipe or a device is written through, not replaced.
  const bool in_place = existed && !S_ISREG(old.st_mode);
  const std::string draft = in_place ? path : fmt::format("{}.{}.new", path, ::getpid());
  const Descriptor file(::open(draft.c_str(),
                               O_WRONLY | O_CLOEXEC | O_CREAT | (in_place ? O_TRUNC : O_EXCL),
                               existed ? old.st_mode & ACCESSPERMS : mode));
  if (!file) return system_error("cannot write " + path);
  if (write_all(file.get(), contents) &&
      (in_place || (::fsync(file.get()) == 0 && ::rename(draft.c_str(), path.c_str()) == 0))) {
    return {};
  }
  Error error = system_error("cannot write " + path);
  if (!in_place) ::unlink(draft.c_str());
  return error;
}

Result<std::string> read_small_file(const Descriptor& file, const std::string& path) {
  return read_all(file.get(), path, small_file_bytes_max);
}

Result<std::string> read_small_file(const std::string& path) {
  return read_file(path, small_file_bytes_max);
}

}  // namespace warren::config
