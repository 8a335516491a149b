#pragma once

#include <functional>
#include <memory>

#include "io/actor.h"

namespace warren::runtime {

// A thread that hosts one actor. Each turn it waits, reads the clock, handles all that is ready,
// calls Actor::end_turn, and then writes once to each socket that has output.
class Loop {
 public:
  virtual ~Loop() = default;

  // Any thread may take it, but only the loop's own may use what it refers to.
  virtual const io::Environment& environment() const = 0;

  // Runs `function` within a turn, in the order posted. Any thread may call it. Once the loop has
  // stopped, the function is dropped.
  virtual void post(std::function<void()> function) = 0;

  // Call it once, from a posted function, which is also the place to make the actor. Parcels and
  // link events wait until then. The loop destroys the actor when it stops, on its own thread.
  virtual void host(std::unique_ptr<io::Actor> actor) = 0;
};

}  // namespace warren::runtime
