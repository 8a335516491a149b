#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "base/time.h"
#include "runtime/descriptor.h"

namespace warren::client {

using runtime::Descriptor;

// "what: " and the text for errno.
Error system_error(std::string_view what);

inline Instant read_clock() {
  return std::chrono::steady_clock::now();
}

// Sleeps until a socket is ready or a deadline, which it keeps to within microseconds.
class Poller {
 public:
  class Watcher {
   public:
    virtual ~Watcher() = default;
    // `readable` is also set when the socket has failed.
    virtual void on_ready(bool readable) = 0;
  };

  static Result<Poller> create();

  // Until the socket is closed. At first it is watched for input alone.
  Status add(const Descriptor& socket, Watcher& watcher);
  Status watch(const Descriptor& socket, Watcher& watcher, bool input, bool output);
  // Calls the watchers that are ready. A signal ends the wait early.
  Status wait(Instant deadline);

 private:
  Poller() = default;
  Status control(int operation, const Descriptor& socket, Watcher* watcher, unsigned events);
  Status set_timer(Instant deadline);

  Descriptor epoll_;
  Descriptor timer_;
  Instant timer_due_ = never;
};

}  // namespace warren::client
