#pragma once

#include <sys/epoll.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/time.h"
#include "runtime/descriptor.h"

namespace warren::runtime {

enum class Readiness : std::uint8_t { readable, writable, failed };

class Watcher;

// Readiness and timers, for an owner that decides when to read and write. A descriptor that is
// awaited again after each call stays registered, so a turn costs one system call. It and its
// watchers belong to one thread.
class Reactor {
 public:
  // Throws if the system has no descriptors left.
  Reactor();

  // Blocks until a watcher is due or `deadline` has passed, and calls each that is due once.
  void wait(Instant deadline);

 private:
  friend class Watcher;
  using Timers = std::multimap<Instant, Watcher*>;

  void call_ready(const epoll_event& event);
  void call_timers();

  Descriptor epoll_;
  std::vector<epoll_event> events_;
  std::span<epoll_event> uncalled_;  // A watcher that detaches takes itself out of these,
  std::vector<Watcher*> changed_;    // and out of these.
  Timers timers_;
};

// At most one descriptor and one timer. It is never called after cancelling or destruction.
class Watcher {
 public:
  explicit Watcher(Reactor& reactor) : reactor_(reactor) {}
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  virtual ~Watcher();

 protected:
  // With `each_write`, a descriptor counts as readable once per write to it, and need not be read.
  enum class Trigger : std::uint8_t { level, each_write };

  // False, with the descriptor closed, if the system can watch no more.
  [[nodiscard]] bool attach(Descriptor descriptor, Trigger trigger = Trigger::level);
  // Cancels every `await`.
  Descriptor detach();
  int descriptor() const { return descriptor_.get(); }

  // Asks for one call of `on_ready`. Asking again before that changes nothing.
  void await(Readiness readiness);
  virtual void on_ready(Readiness readiness) = 0;

  // Replaces the timer that was running.
  void start_timer(Duration delay);
  void cancel_timer();
  virtual void on_timer() {}

 private:
  friend class Reactor;

  void set_awaited(std::uint32_t events);
  void update_registration();
  bool control(int operation);

  Reactor& reactor_;
  Descriptor descriptor_;
  Trigger trigger_ = Trigger::level;
  std::uint32_t awaited_ = 0;
  std::uint32_t registered_ = 0;
  std::optional<std::size_t> place_in_changed_;
  std::optional<Reactor::Timers::iterator> timer_;
};

}  // namespace warren::runtime
