#pragma once

#include <cstdint>
#include <string_view>

namespace warren {

// CRC32C. Pass an earlier result as `so_far` to continue it over more bytes.
std::uint32_t checksum(std::string_view bytes, std::uint32_t so_far = 0);

}  // namespace warren
