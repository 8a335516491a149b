#include "replication/sweep.h"

namespace warren::replication {

std::vector<LogId> Sweep::take_step(Instant now) {
  // Taking over a log costs the cluster tens of microseconds, so this leaves most of a core free.
  constexpr std::size_t step_logs = 64;
  constexpr Duration step_interval = 4ms;
  std::vector<LogId> step;
  if (now < next()) return step;
  step_at_ = now + step_interval;
  while (step.size() < step_logs && !line_.empty()) step.push_back(line_.pop());
  return step;
}

}  // namespace warren::replication
