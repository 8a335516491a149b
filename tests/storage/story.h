#pragma once

#include <gtest/gtest.h>

#include "storage/rig.h"

namespace warren::storage {

inline constexpr LogId orders{1};
inline constexpr LogId invoices{2};

// Appends `numbered` messages, `per_run` at a time, and lets the store finish its work after each.
inline void publish(Rig& rig, LogId log, std::uint64_t first, std::uint64_t count,
                    std::uint64_t per_run = 10, bool persistent = true) {
  for (std::uint64_t next = first; next < first + count; next += per_run) {
    rig.log(log).apply(
        {.added = {run_of(id_at(next), numbered(next, per_run), persistent)}, .needs_sync = true});
    rig.run_jobs();
  }
}

inline Change synced_append(std::uint64_t number) {
  return {.added = {run_of(id_at(number), numbered(number, 1))}, .needs_sync = true};
}

inline void settle(Rig& rig, LogId log, std::uint64_t first, std::uint64_t count) {
  rig.log(log).apply({.removed = {{id_at(first), count}}});
}

inline std::uint64_t file_bytes(Rig& rig, const std::string& path) {
  return io::read_file(rig.disk, path)->size();
}

inline std::uint64_t message_file_bytes(Rig& rig) {
  std::uint64_t bytes = 0;
  for (const std::string& path : rig.paths_with(".messages")) bytes += file_bytes(rig, path);
  return bytes;
}

}  // namespace warren::storage
