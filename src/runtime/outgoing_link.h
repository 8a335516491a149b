#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "io/network.h"
#include "runtime/log_limiter.h"
#include "runtime/sockets.h"
#include "runtime/wire_socket.h"

namespace warren::runtime {

// A link that has more than this to send is reset. Senders' credit keeps it far lower; this leaves
// room for several of the largest messages at once.
inline constexpr std::size_t link_unsent_bytes_max = std::size_t{1} << 30;

// One loop's link to one peer, which keeps connecting until it is retired. No public method calls
// the actor.
class OutgoingLink final : public WireSocket {
 public:
  OutgoingLink(EventLoop& loop, const TlsContext& tls, io::Address self, io::Peer peer);

  const io::Peer& peer() const { return peer_; }
  void send(io::Parcel parcel);
  void reconnect();
  // The peer has shown that it is there, so a link that is down need not wait.
  void hurry();

 private:
  enum class State : std::uint8_t { waiting, resolving, connecting, greeting, up, overfull };
  using Resolved = Result<std::vector<SocketAddress>>;

  void on_ready(Readiness readiness) override;
  void on_timer() override;
  void on_frame(Frame frame) override;
  void on_broken(const WireError& error) override;

  void begin_attempt();
  void on_resolved(const Resolved& resolved);
  void connect_to_next_address(int last_error);
  void wait_then_retry(Duration delay);
  void redial(const std::string& cause);
  void back_off();
  void go_down(const std::string& cause, bool needs_attention);

  const TlsContext& tls_;
  const io::Address self_;
  const io::Peer peer_;
  State state_ = State::waiting;
  std::vector<SocketAddress> untried_;  // The last is next.
  SocketAddress dialled_;
  std::optional<SocketAddress> redial_to_;  // The next attempt's only address.
  Instant connecting_since_{};
  Instant up_since_{};
  Duration backoff_{};
  LogLimiter log_limiter_;
  // Lets a resolver's answer find out whether the link still exists.
  const std::shared_ptr<OutgoingLink*> alive_ = std::make_shared<OutgoingLink*>(this);
};

}  // namespace warren::runtime
