#include "config/machine.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

#include "config/files.h"
#include "config/text.h"

namespace warren::config {
namespace {

std::string contents_or_nothing(const std::string& path) {
  auto text = read_small_file(path);
  return text ? std::move(*text) : "";
}

std::uint64_t number_or(std::string_view text, std::uint64_t otherwise) {
  const auto number = parse_number(trimmed(text), 0, UINT64_MAX);
  return number ? *number : otherwise;
}

std::uint64_t page_bytes() {
  return ::sysconf(_SC_PAGESIZE);
}

std::uint64_t lowest_limit(const std::string& mount, std::string group, const std::string& file) {
  std::uint64_t lowest = UINT64_MAX;
  while (true) {
    const std::string path = (mount + group).append("/").append(file);
    lowest = std::min(lowest, number_or(contents_or_nothing(path), UINT64_MAX));
    if (group.find('/') == std::string::npos) return lowest;
    group.resize(group.rfind('/'));
  }
}

}  // namespace

std::uint64_t usable_memory_bytes(const std::string& root) {
  std::uint64_t bytes = ::sysconf(_SC_PHYS_PAGES) * page_bytes();
  const std::string groups = contents_or_nothing(root + "/proc/self/cgroup");
  // "0::/group" in version 2, and "4:memory:/group" in version 1.
  for (const std::string_view line : split(groups, '\n')) {
    const std::string group(line.substr(std::min(line.find('/'), line.size())));
    if (line.starts_with("0::")) {
      bytes = std::min(bytes, lowest_limit(root + "/sys/fs/cgroup", group, "memory.max"));
    } else if (line.find(":memory:") != std::string_view::npos) {
      bytes = std::min(
          bytes, lowest_limit(root + "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return bytes;
}

std::uint64_t resident_bytes() {
  const std::string text = contents_or_nothing("/proc/self/statm");
  const auto pages = split(text, ' ');  // In all, resident, and resident from files.
  return pages.size() < 3 ? 0 : (number_or(pages[1], 0) - number_or(pages[2], 0)) * page_bytes();
}

std::optional<std::uint64_t> free_disk_bytes(const std::string& folder) {
  struct statvfs disk {};
  if (::statvfs(folder.c_str(), &disk) != 0) return std::nullopt;
  return std::uint64_t{disk.f_bavail} * disk.f_frsize;
}

}  // namespace warren::config
