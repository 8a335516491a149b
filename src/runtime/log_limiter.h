#pragma once

#include "base/time.h"

namespace warren::runtime {

// Keeps a failure that repeats, or that a stranger can cause, from filling the log.
class LogLimiter {
 public:
  bool allows(Instant now) {
    if (now < quiet_until_) return false;
    quiet_until_ = now + 30s;
    return true;
  }

 private:
  Instant quiet_until_{};
};

}  // namespace warren::runtime
