#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "base/time.h"

namespace warren::perf {

// "what: " and the text for errno.
Error system_error(std::string_view what);

inline Instant read_clock() {
  return std::chrono::steady_clock::now();
}

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }

 private:
  int number_ = -1;
};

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

  // Until the socket is closed. A socket is always watched for input.
  Status add(const Descriptor& socket, Watcher& watcher);
  Status watch_output(const Descriptor& socket, Watcher& watcher, bool wanted);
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

}  // namespace warren::perf
