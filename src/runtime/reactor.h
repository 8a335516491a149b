#pragma once

#include <cstdint>
#include <memory>

#include "base/time.h"
#include "runtime/descriptor.h"

namespace warren::runtime {

enum class Readiness : std::uint8_t { readable, writable, failed };

// Asio's io_context, cut down to readiness and timers so that its owner decides when to read and
// write. It and its watchers belong to one thread.
class Reactor {
 public:
  Reactor();
  ~Reactor();

  // Blocks until some watcher has been called or `deadline` has passed, and calls all that are due.
  void wait(Instant deadline);

 private:
  friend class Watcher;
  struct State;
  std::unique_ptr<State> state_;
};

// At most one descriptor and one timer. It is never called after cancelling or destruction.
class Watcher {
 public:
  explicit Watcher(Reactor& reactor) : reactor_(*reactor.state_) {}
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  virtual ~Watcher();

 protected:
  // False, with the descriptor closed, if the system can watch no more.
  [[nodiscard]] bool attach(Descriptor descriptor);
  // Cancels every `await`.
  Descriptor detach();
  int descriptor() const { return descriptor_; }

  // Asks for one call of `on_ready`, in a later `wait`. Asking again before that changes nothing.
  void await(Readiness readiness);
  virtual void on_ready(Readiness readiness) = 0;

  // Replaces the timer that was running.
  void start_timer(Duration delay);
  void cancel_timer();
  virtual void on_timer() {}

 private:
  friend class Reactor;
  struct Watch;
  struct Timer;

  Reactor::State& reactor_;
  int descriptor_ = -1;
  std::shared_ptr<Watch> watch_;
  std::shared_ptr<Timer> timer_;
};

}  // namespace warren::runtime
