#pragma once

#include <cstdint>

#include "base/time.h"

namespace warren::migrate {

// On standard error: a bar on a terminal, and otherwise a line every few seconds.
class Progress {
 public:
  struct Figures {
    std::uint64_t messages = 0;
    std::uint64_t queues = 0;
  };

  Progress(Figures total, Instant now);

  void show(Figures done, bool is_blocked, Instant now);
  void finish(Figures done, Instant now);

 private:
  void draw(Figures done, bool is_blocked, Instant now) const;

  Figures total_;
  bool is_terminal_;
  Instant started_at_;
  Instant due_;
};

}  // namespace warren::migrate
