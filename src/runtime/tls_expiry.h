#pragma once

#include <cstdint>
#include <string>

namespace warren::runtime {

// Whether the PEM file has certificates, and none of them ends within so many days. Blocks.
bool certificates_outlast(const std::string& path, std::uint64_t days);

}  // namespace warren::runtime
