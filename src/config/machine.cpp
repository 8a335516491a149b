#include "config/machine.h"

#include <dirent.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "base/contains.h"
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

// The folders of the process's control groups for a controller, and of all the groups above them.
std::vector<std::string> group_folders(const std::string& root, std::string_view controller) {
  std::vector<std::string> folders;
  const std::string groups = contents_or_nothing(root + "/proc/self/cgroup");
  // "0::/group" in version 2, and "4:cpu,cpuacct:/group" in version 1.
  for (const std::string_view line : split(groups, '\n')) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string_view::npos) continue;
    const std::string_view names = line.substr(first + 1, second - first - 1);
    const auto controllers = split(names, ',');
    std::string mount = root + "/sys/fs/cgroup";
    if (!names.empty()) {
      if (!contains(controllers, controller)) continue;
      mount.append("/").append(controller);
    }
    for (std::string group(line.substr(second + 1));; group.resize(group.rfind('/'))) {
      folders.push_back(mount + group + "/");
      if (group.find('/') == std::string::npos) break;
    }
  }
  return folders;
}

}  // namespace

std::uint64_t usable_memory_bytes(const std::string& root) {
  std::uint64_t bytes = ::sysconf(_SC_PHYS_PAGES) * page_bytes();
  for (const std::string& folder : group_folders(root, "memory")) {
    for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      bytes = std::min(bytes, number_or(contents_or_nothing(folder + file), UINT64_MAX));
    }
  }
  return bytes;
}

std::optional<std::uint64_t> cpu_quota_cores(const std::string& root) {
  std::optional<std::uint64_t> lowest;
  for (const std::string& folder : group_folders(root, "cpu")) {
    std::string text = contents_or_nothing(folder + "cpu.max");
    if (text.empty()) {
      text = contents_or_nothing(folder + "cpu.cfs_quota_us") + " " +
             contents_or_nothing(folder + "cpu.cfs_period_us");
    }
    const auto words = split(text, ' ');
    if (words.size() != 2) continue;
    const std::uint64_t quota_us = number_or(words[0], 0);  // "max" or -1 for none.
    const std::uint64_t period_us = number_or(words[1], 0);
    if (quota_us == 0 || period_us == 0) continue;
    lowest = std::min(lowest.value_or(UINT64_MAX), (quota_us + period_us - 1) / period_us);
  }
  return lowest;
}

std::uint64_t resident_bytes() {
  const std::string text = contents_or_nothing("/proc/self/statm");
  const auto pages = split(text, ' ');  // In all, resident, and resident from files.
  return pages.size() < 3 ? 0 : (number_or(pages[1], 0) - number_or(pages[2], 0)) * page_bytes();
}

std::uint64_t open_descriptor_count() {
  DIR* const folder = ::opendir("/proc/self/fd");
  if (folder == nullptr) return errno == EMFILE ? descriptor_count_max() : 0;
  std::uint64_t entries = 0;
  while (::readdir(folder) != nullptr) ++entries;
  ::closedir(folder);
  return entries - 3;  // ".", ".." and the folder's own.
}

std::uint64_t descriptor_count_max() {
  return ::sysconf(_SC_OPEN_MAX);
}

std::optional<std::uint64_t> free_disk_bytes(const std::string& folder) {
  struct statvfs disk {};
  if (::statvfs(folder.c_str(), &disk) != 0) return std::nullopt;
  return std::uint64_t{disk.f_bavail} * disk.f_frsize;
}

}  // namespace warren::config
