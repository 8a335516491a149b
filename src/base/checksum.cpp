#include "base/checksum.h"

#include <isa-l/crc.h>

#include <algorithm>

namespace warren {

std::uint32_t checksum(std::string_view bytes, std::uint32_t so_far) {
  // ISA-L takes an int length and leaves the inversions to its caller.
  constexpr std::size_t step_bytes_max = 1U << 30;
  std::uint32_t state = ~so_far;
  while (!bytes.empty()) {
    const std::size_t step = std::min(bytes.size(), step_bytes_max);
    auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
    state = crc32_iscsi(data, static_cast<int>(step), state);
    bytes.remove_prefix(step);
  }
  return ~state;
}

}  // namespace warren
