#include "controller/generation.h"

#include <fmt/core.h>

#include "base/codec.h"

namespace warren::controller {
namespace {

constexpr unsigned generation_random_bits = 20;
constexpr std::uint32_t forced_boots_max = (1U << (32 - generation_random_bits)) - 1;

}  // namespace

Result<State> latest_state(const raft::Log& log) {
  State state;
  if (log.base() == 0) return state;
  WARREN_TRY(state.restore(log.snapshot()));
  while (state.index() < log.last().index) WARREN_TRY(state.apply(log.at(state.index() + 1)));
  return state;
}

// The uncommitted end of the log counts, because the others may have committed it.
Status begin_generation(raft::Node& raft, NodeId self, std::optional<NodeId> forgetting,
                        std::uint64_t random, Instant now) {
  const std::uint32_t forced_boots = generation_of(raft.term()) >> generation_random_bits;
  if (forced_boots == forced_boots_max) {
    return Error{fmt::format("a cluster's boot can be forced only {} times", forced_boots_max)};
  }
  const auto salt = static_cast<std::uint32_t>(random >> (64 - generation_random_bits));
  const Force force{self, (forced_boots + 1) << generation_random_bits | salt, forgetting};
  const auto state = latest_state(raft.log());
  WARREN_TRY(state);
  WARREN_TRY(state->allows(force));
  raft.secede(first_term_of(force.generation), encoded(Command(force)), now);
  return {};
}

}  // namespace warren::controller
