#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "oversight/alarms.h"

namespace warren::admin {

struct Resources {
  std::uint64_t total_memory_bytes = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t memory_bytes_max = 0;
  std::optional<std::uint64_t> free_disk_bytes;  // Empty if the system does not say.
  std::uint64_t free_disk_bytes_min = 0;
  bool is_disk_full = false;  // The store has found it so, as under a quota.

  oversight::Alarms alarms() const {
    return {memory_bytes > memory_bytes_max,
            is_disk_full || free_disk_bytes.value_or(UINT64_MAX) < free_disk_bytes_min};
  }
};

// What a running broker knows of its cluster, besides its members.
struct Overview {
  std::string cluster_name;
  std::map<std::string, oversight::Alarms> alarms;  // By node.
  bool is_drained = false;
};

}  // namespace warren::admin
