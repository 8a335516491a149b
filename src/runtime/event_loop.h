#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "io/actor.h"
#include "runtime/buffer.h"
#include "runtime/mailbox.h"
#include "runtime/reactor.h"

namespace warren::runtime {

class EventLoop;

// A socket's logic, owned by a loop. It reads when the socket is ready and writes in `flush`.
class LoopSocket : public Watcher {
 public:
  explicit LoopSocket(EventLoop& loop);

  // Closes the socket and stops all calls. The loop destroys the object at the end of the turn.
  void retire();

 protected:
  EventLoop& loop() const { return loop_; }
  bool retired() const { return retired_; }
  // Asks for one `flush` after Actor::end_turn. Asked during a flush, that is in the next turn.
  void flush_later() {
    if (!dirty_) mark_dirty();
  }
  virtual void flush() {}
  // Those that say so are flushed before the others of their turn.
  virtual bool is_urgent() const { return false; }
  virtual void before_close() {}

 private:
  friend class EventLoop;
  void mark_dirty();

  EventLoop& loop_;
  std::list<std::unique_ptr<LoopSocket>>::iterator place_;
  bool dirty_ = false;
  bool retired_ = false;
};

// Reads each clock at its first use in a turn.
class TurnClock final : public io::Clock {
 public:
  Instant now() const override;
  WallMillis wall_millis() const override;
  void begin_turn() {
    now_.reset();
    wall_millis_.reset();
  }

 private:
  mutable std::optional<Instant> now_;
  mutable std::optional<WallMillis> wall_millis_;
};

// Takes turns for some sockets and at most one actor. Only `mailbox`, `post` and `request_stop` are
// for other threads.
class EventLoop {
 public:
  static constexpr std::size_t read_bytes_max = 256 << 10;

  // Throws if the system has no descriptors left.
  EventLoop();

  // Takes turns until `request_stop` has been handled.
  void run();
  void request_stop();
  // After `run`: drops all mail, then destroys the sockets and then the actor.
  void tear_down();

  const std::shared_ptr<Mailbox>& mailbox() const { return mailbox_; }
  void post(std::function<void()> function) const { mailbox_->put(std::move(function)); }

  Reactor& reactor() { return reactor_; }
  io::Clock& clock() { return clock_; }
  // Shared by all the loop's sockets: each leaves it empty.
  Buffer& read_buffer() { return read_buffer_; }

  template <class Socket, class... Arguments>
  Socket& add(Arguments&&... arguments) {
    auto owned = std::make_unique<Socket>(*this, std::forward<Arguments>(arguments)...);
    Socket& socket = *owned;
    adopt(std::move(owned));
    return socket;
  }

  void host(std::unique_ptr<io::Actor> actor);
  // These hold the news back until there is an actor.
  void deliver(io::Parcel parcel);
  void report_link(NodeId node, bool up);
  // For a flush that ran the actor's code, which may have left work for Actor::end_turn.
  void turn_again() { turn_again_ = true; }

 private:
  friend class LoopSocket;

  void adopt(std::unique_ptr<LoopSocket> socket);
  void handle(std::vector<Mail>& mail);
  void flush_sockets();

  Reactor reactor_;
  std::shared_ptr<Mailbox> mailbox_;
  TurnClock clock_;
  Buffer read_buffer_{read_bytes_max};
  std::unique_ptr<io::Actor> actor_;
  std::vector<Mail> before_actor_;
  std::list<std::unique_ptr<LoopSocket>> sockets_;
  std::list<std::unique_ptr<LoopSocket>> retired_;
  std::vector<LoopSocket*> dirty_;
  std::vector<LoopSocket*> flushing_;
  bool turn_again_ = false;
  bool stopping_ = false;
};

}  // namespace warren::runtime
