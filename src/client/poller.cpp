#include "client/poller.h"

#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <span>

namespace warren::client {

Error system_error(std::string_view what) {
  return {fmt::format("{}: {}", what, std::strerror(errno))};
}

Result<Poller> Poller::create() {
  Poller poller;
  poller.epoll_ = Descriptor(epoll_create1(EPOLL_CLOEXEC));
  if (!poller.epoll_) return system_error("epoll_create1");
  poller.timer_ = Descriptor(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
  if (!poller.timer_) return system_error("timerfd_create");
  // Edge-triggered, so that the timer never has to be read.
  WARREN_TRY(poller.control(EPOLL_CTL_ADD, poller.timer_, nullptr, EPOLLIN | EPOLLET));
  return poller;
}

Status Poller::control(int operation, const Descriptor& socket, Watcher* watcher, unsigned events) {
  epoll_event event{.events = events, .data = {.ptr = watcher}};
  if (epoll_ctl(epoll_.get(), operation, socket.get(), &event) == 0) return {};
  return system_error("epoll_ctl");
}

Status Poller::add(const Descriptor& socket, Watcher& watcher) {
  return control(EPOLL_CTL_ADD, socket, &watcher, EPOLLIN);
}

Status Poller::watch(const Descriptor& socket, Watcher& watcher, bool input, bool output) {
  return control(EPOLL_CTL_MOD, socket, &watcher,
                 (input ? EPOLLIN : 0U) | (output ? EPOLLOUT : 0U));
}

Status Poller::set_timer(Instant deadline) {
  if (std::exchange(timer_due_, deadline) == deadline) return {};
  const Duration due = deadline.time_since_epoch();
  const itimerspec setting{.it_value = {.tv_sec = due / 1s, .tv_nsec = (due % 1s).count()}};
  if (timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &setting, nullptr) == 0) return {};
  return system_error("timerfd_settime");
}

Status Poller::wait(Instant deadline) {
  const bool sleeps = deadline > read_clock();
  if (sleeps) WARREN_TRY(set_timer(deadline));
  constexpr int events_max = 256;
  epoll_event events[events_max];
  const int count = epoll_wait(epoll_.get(), events, events_max, sleeps ? -1 : 0);
  if (count < 0) return errno == EINTR ? Status() : system_error("epoll_wait");
  for (const epoll_event& event : std::span(events, count)) {
    auto* watcher = static_cast<Watcher*>(event.data.ptr);
    if (watcher != nullptr) watcher->on_ready(event.events != EPOLLOUT);
  }
  return {};
}

}  // namespace warren::client
