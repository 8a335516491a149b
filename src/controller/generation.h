#pragma once

#include <cstdint>
#include <optional>

#include "base/result.h"
#include "base/time.h"
#include "controller/state.h"
#include "raft/node.h"

// A generation is 12 bits that count the forced boots, above 20 random bits that tell two of them
// apart. It is the upper half of the Raft term, so one write begins both.
namespace warren::controller {

constexpr std::uint32_t generation_of(raft::Term term) {
  return static_cast<std::uint32_t>(raw(term) >> 32);
}

constexpr raft::Term first_term_of(std::uint32_t generation) {
  return raft::Term{std::uint64_t{generation} << 32};
}

// As of the end of the log, committed or not.
Result<State> latest_state(const raft::Log& log);

// Makes `raft`, which is the node `self`, secede into a new generation.
Status begin_generation(raft::Node& raft, NodeId self, std::optional<NodeId> forgetting,
                        std::uint64_t random, Instant now);

}  // namespace warren::controller
