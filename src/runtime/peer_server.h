#pragma once

#include <cstdint>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "runtime/event_loop.h"
#include "runtime/greeting.h"
#include "runtime/log_limiter.h"
#include "runtime/peer_port.h"
#include "runtime/wire_socket.h"

namespace warren::runtime {

// A running broker, as the peer port sees it. Called on the port's thread.
class LinkTaker {
 public:
  virtual NodeId node() const = 0;
  virtual void take_link(io::Address from, WireConnection connection) = 0;

 protected:
  ~LinkTaker() = default;
};

// Greets whoever connects, serves the command line, and hands links to the broker.
class PeerServer final : public PeerPort {
 public:
  // Throws if the system has no threads or descriptors left.
  PeerServer(std::unique_ptr<TlsContext> tls, Descriptor listening, AdminHandler on_admin_request);
  ~PeerServer() override;

  std::uint16_t port() const override { return port_; }
  const TlsContext& tls() const { return *tls_; }

  // Any thread may call these two.
  void give_links_to(LinkTaker& taker);
  void stop_giving_links_to(const LinkTaker& taker);

 private:
  class Caller;
  class PendingReply;
  using Callers = std::map<std::uint64_t, Caller*>;  // By order of arrival.

  void greet(Descriptor socket);

  const std::unique_ptr<TlsContext> tls_;
  const std::uint16_t port_;
  const AdminHandler on_admin_request_;
  std::mutex taker_mutex_;
  LinkTaker* taker_ = nullptr;

  std::uint64_t arrivals_ = 0;
  Callers greeting_;
  Callers admin_;
  std::map<WireFault, LogLimiter> log_limiters_;
  LogLimiter hello_log_limiter_;
  // Shared with each caller whose response is on its way. The last to let go ends the wait for
  // them.
  std::shared_ptr<std::promise<void>> responding_ = std::make_shared<std::promise<void>>();
  const std::future<void> all_responded_ = responding_->get_future();
  EventLoop loop_;
  std::thread thread_;
};

}  // namespace warren::runtime
