#pragma once

#include "base/time.h"

namespace warren::io {

// Belongs to one event loop. Readings are cheap and may lag by up to one turn of it.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Instant now() const = 0;
  virtual WallMillis wall_millis() const = 0;
};

}  // namespace warren::io
