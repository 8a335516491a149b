#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace warren::config {

// The machine's memory, or the lowest limit of the process's control group and those above it.
// /proc and /sys are looked for under `root`.
std::uint64_t usable_memory_bytes(const std::string& root = "");
// How many cores' time the lowest CPU quota among those groups gives, rounded up.
std::optional<std::uint64_t> cpu_quota_cores(const std::string& root = "");
// This process's resident memory, without mapped files.
std::uint64_t resident_bytes();
std::uint64_t open_descriptor_count();
std::uint64_t descriptor_count_max();
std::optional<std::uint64_t> free_disk_bytes(const std::string& folder);

}  // namespace warren::config
