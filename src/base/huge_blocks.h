#pragma once

#include <cstddef>

// The allocator maps a huge block afresh each time, and its page faults cost more than all the
// copying of a message. So a few are kept for the next, for any thread, while they are in demand.
namespace warren::huge_blocks {

inline constexpr std::size_t bytes_min = 16 << 20;

void* allocate(std::size_t size);
// `size` is the one that it was allocated with.
void release(void* block, std::size_t size);
// Frees the spare ones if `at_once`, or if none was wanted since the last call.
void trim(bool at_once);

}  // namespace warren::huge_blocks
