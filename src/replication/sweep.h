#pragma once

#include <vector>

#include "base/fifo.h"
#include "base/ids.h"
#include "base/time.h"

namespace warren::replication {

// A change of members concerns every log. This lets them act on it a few at a time, so that those
// with clients waiting are not held up by thousands of idle ones. Only progress depends on it: a
// new placement takes effect at once.
class Sweep {
 public:
  void add(LogId log) { line_.push(log); }
  // The logs whose turn it is, if a step is due.
  std::vector<LogId> take_step(Instant now);
  Instant next() const { return line_.empty() ? never : step_at_; }

 private:
  Fifo<LogId> line_;
  Instant step_at_{};
};

}  // namespace warren::replication
