#include "runtime/reactor.h"

#include <array>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <vector>

#include "base/ids.h"

namespace warren::runtime {

namespace asio = boost::asio;
using Executor = asio::io_context::executor_type;

// Asio may have queued a completion before its cancellation, so handlers hold these two weakly.
struct Watcher::Watch {
  Watcher& watcher;
  asio::posix::basic_stream_descriptor<Executor> descriptor;
  std::array<bool, 3> awaited{};
};

struct Watcher::Timer {
  using Clock = std::chrono::steady_clock;
  asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor> timer;
};

struct Reactor::State {
  void arm(std::weak_ptr<Watcher::Watch> weak_watch, Readiness readiness) {
    using Base = asio::posix::descriptor_base;
    static constexpr std::array waits{Base::wait_read, Base::wait_write, Base::wait_error};
    const auto armed = weak_watch.lock();
    if (!armed) return;
    armed->descriptor.async_wait(
        waits[raw(readiness)],
        [this, weak = std::move(weak_watch), readiness](boost::system::error_code /*unused*/) {
          const auto watch = weak.lock();
          if (!watch) return;
          called = true;
          watch->awaited[raw(readiness)] = false;
          watch->watcher.on_ready(readiness);
        });
  }

  asio::io_context context{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE};
  asio::executor_work_guard<Executor> never_out_of_work{context.get_executor()};
  // Arming only at the next `wait` serves each descriptor once per turn, however busy it is, and
  // puts that system call after the turn's writes.
  std::vector<std::pair<std::weak_ptr<Watcher::Watch>, Readiness>> to_arm;
  bool called = false;
};

Reactor::Reactor() : state_(std::make_unique<State>()) {}
Reactor::~Reactor() = default;

void Reactor::wait(Instant deadline) {
  State& state = *state_;
  for (auto& [watch, readiness] : state.to_arm) state.arm(std::move(watch), readiness);
  state.to_arm.clear();

  // Asio also counts events that nobody awaited. The deadline becomes epoll's own time-out.
  state.called = false;
  while (!state.called) {
    if ((deadline == never ? state.context.run_one() : state.context.run_one_until(deadline)) ==
        0) {
      break;
    }
  }
  state.context.poll();
}

Watcher::~Watcher() = default;

bool Watcher::attach(Descriptor descriptor) {
  watch_ = std::make_shared<Watch>(
      Watch{*this, decltype(Watch::descriptor)(reactor_.context.get_executor())});
  boost::system::error_code failure;
  watch_->descriptor.assign(descriptor.get(), failure);
  if (failure) watch_.reset();
  descriptor_ = failure ? -1 : descriptor.release();
  return !failure;
}

Descriptor Watcher::detach() {
  if (!watch_) return {};
  descriptor_ = -1;
  return Descriptor(std::exchange(watch_, nullptr)->descriptor.release());
}

void Watcher::await(Readiness readiness) {
  if (!watch_ || std::exchange(watch_->awaited[raw(readiness)], true)) return;
  reactor_.to_arm.emplace_back(watch_, readiness);
}

void Watcher::start_timer(Duration delay) {
  timer_ = std::make_shared<Timer>(Timer{{reactor_.context.get_executor(), delay}});
  timer_->timer.async_wait(
      [this, weak = std::weak_ptr(timer_)](boost::system::error_code /*unused*/) {
        if (weak.expired()) return;
        reactor_.called = true;
        timer_.reset();
        on_timer();
      });
}

void Watcher::cancel_timer() {
  timer_.reset();
}

}  // namespace warren::runtime
