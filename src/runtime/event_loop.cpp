#include "runtime/event_loop.h"

#include <fcntl.h>
#include <sys/eventfd.h>

#include <cerrno>

namespace warren::runtime {
namespace {

// Ends the loop's wait when its mailbox is rung.
class Bell final : public LoopSocket {
 public:
  Bell(EventLoop& loop, const Descriptor& bell) : LoopSocket(loop) {
    if (!bell ||
        !attach(Descriptor(::fcntl(bell.get(), F_DUPFD_CLOEXEC, 0)), Trigger::each_write)) {
      throw std::system_error(errno, std::generic_category(), "eventfd");
    }
    await(Readiness::readable);
  }

 private:
  void on_ready(Readiness /*readiness*/) override { await(Readiness::readable); }
};

}  // namespace

LoopSocket::LoopSocket(EventLoop& loop) : Watcher(loop.reactor_), loop_(loop) {}

void LoopSocket::retire() {
  if (std::exchange(retired_, true)) return;
  before_close();
  detach();
  cancel_timer();
  loop_.retired_.splice(loop_.retired_.end(), loop_.sockets_, place_);
}

void LoopSocket::mark_dirty() {
  if (retired_) return;
  dirty_ = true;
  std::vector<LoopSocket*>& dirty = loop_.dirty_;
  dirty.insert(is_urgent() ? dirty.begin() : dirty.end(), this);
}

Instant TurnClock::now() const {
  if (!now_) now_ = std::chrono::steady_clock::now();
  return *now_;
}

WallMillis TurnClock::wall_millis() const {
  if (!wall_millis_) wall_millis_ = std::chrono::system_clock::now().time_since_epoch() / 1ms;
  return *wall_millis_;
}

EventLoop::EventLoop() {
  Descriptor bell(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  add<Bell>(bell);
  mailbox_ = std::make_shared<Mailbox>(std::move(bell));
}

void EventLoop::run() {
  std::vector<Mail> mail;
  Instant wanted = never;
  while (!stopping_) {
    const bool may_sleep =
        !std::exchange(turn_again_, false) && dirty_.empty() && mailbox_->may_sleep();
    clock_.begin_turn();
    reactor_.wait(may_sleep ? wanted : Instant{});
    mailbox_->take(mail);
    handle(mail);
    if (actor_) wanted = actor_->end_turn();
    flush_sockets();
  }
}

void EventLoop::request_stop() {
  post([this] { stopping_ = true; });
}

void EventLoop::tear_down() {
  mailbox_->close();
  before_actor_.clear();
  // Retiring them all first makes it harmless for one's destructor to call another.
  while (!sockets_.empty()) sockets_.front()->retire();
  dirty_.clear();
  retired_.clear();
  actor_.reset();
}

void EventLoop::adopt(std::unique_ptr<LoopSocket> socket) {
  sockets_.push_back(std::move(socket));
  sockets_.back()->place_ = std::prev(sockets_.end());
}

void EventLoop::host(std::unique_ptr<io::Actor> actor) {
  WARREN_CHECK(!actor_);
  actor_ = std::move(actor);
}

void EventLoop::deliver(io::Parcel parcel) {
  if (actor_) {
    actor_->on_parcel(std::move(parcel));
  } else {
    before_actor_.emplace_back(std::move(parcel));
  }
}

void EventLoop::report_link(NodeId node, bool up) {
  if (!actor_) {
    before_actor_.emplace_back([this, node, up] { report_link(node, up); });
  } else if (up) {
    actor_->on_link_up(node);
  } else {
    actor_->on_link_down(node);
  }
}

void EventLoop::handle(std::vector<Mail>& mail) {
  for (Mail& item : mail) {
    if (auto* parcel = std::get_if<io::Parcel>(&item)) {
      deliver(std::move(*parcel));
      continue;
    }
    std::get<std::function<void()>>(item)();
    if (actor_ && !before_actor_.empty()) {
      std::vector<Mail> held = std::exchange(before_actor_, {});
      handle(held);
    }
  }
  mail.clear();
}

void EventLoop::flush_sockets() {
  flushing_.swap(dirty_);
  for (LoopSocket* socket : flushing_) {
    socket->dirty_ = false;
    if (!socket->retired_) socket->flush();
  }
  flushing_.clear();
  if (retired_.empty()) return;
  std::erase_if(dirty_, [](const LoopSocket* socket) { return socket->retired_; });
  retired_.clear();
}

}  // namespace warren::runtime
