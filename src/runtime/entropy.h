#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace warren::runtime {

// From the kernel's generator, so fit for secrets.
std::string secure_random_bytes(std::size_t size);
std::uint64_t secure_random_number();

}  // namespace warren::runtime
