#pragma once

#include <cstdint>
#include <cstdlib>

namespace warren::fakes {

struct SeedRange {
  std::uint64_t first = 1;
  std::uint64_t end = 1;
};

// The first `usual_count` seeds, unless WARREN_SEED says where to start and WARREN_SEEDS how many
// to run. WARREN_SEED alone replays that one.
inline SeedRange seeds_to_run(std::uint64_t usual_count) {
  const char* first = std::getenv("WARREN_SEED");
  const char* count = std::getenv("WARREN_SEEDS");
  const std::uint64_t start = first != nullptr ? std::strtoull(first, nullptr, 10) : 1;
  if (count != nullptr) return {start, start + std::strtoull(count, nullptr, 10)};
  return {start, start + (first != nullptr ? 1 : usual_count)};
}

}  // namespace warren::fakes
