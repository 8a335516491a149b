#include "runtime/blocking_wire.h"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>

namespace warren::runtime {
namespace {

Instant deadline_after(Duration timeout) {
  const Instant now = std::chrono::steady_clock::now();
  return timeout < never - now ? now + timeout : never;
}

}  // namespace

BlockingWire::BlockingWire(const TlsContext& tls, std::string host, std::uint16_t port,
                           Duration timeout)
    : host_(std::move(host)),
      port_(port),
      deadline_(deadline_after(timeout)),
      wire_(tls, TlsRole::caller),
      input_(256 << 10) {
  wire_.limit_frames(admin_bytes_max);
}

Result<void, CallError> BlockingWire::connect() {
  // Long enough for TCP to repeat a lost SYN twice.
  constexpr Duration time_per_address_max = 5s;
  const auto addresses = resolve(host_, port_);
  if (!addresses) return failure(CallFailure::unreachable, addresses.error().message);
  int error = 0;
  for (const SocketAddress& address : *addresses) {
    auto socket = begin_connect(address);
    if (!socket) {
      error = socket.error();
      continue;
    }
    socket_ = std::move(*socket);
    const bool answered = await(POLLOUT, std::min(deadline_, deadline_after(time_per_address_max)));
    error = answered ? pending_error(socket_.get()) : ETIMEDOUT;
    if (error == 0) {
      fail_when_silent(socket_.get());
      return {};
    }
  }
  return failure(CallFailure::unreachable, errno_text(error));
}

Result<Frame, CallError> BlockingWire::exchange(Frame frame) {
  wire_.send(std::move(frame));
  while (true) {
    auto arrived = wire_.next_frame();
    if (!arrived) return failure(arrived.error());
    if (*arrived) return std::move(**arrived);

    // If this write fails, the read below finds out why.
    wire_.write_to(socket_.get());
    if (!await(wire_.wants_to_write() ? POLLIN | POLLOUT : POLLIN, deadline_)) {
      return failure(CallFailure::timed_out, "it did not answer in time");
    }
    const Transfer got = receive(socket_.get(), input_.room());
    if (got.ended) return failure(closed_error(got));
    wire_.feed({input_.room().data(), got.bytes});
  }
}

bool BlockingWire::await(short events, Instant deadline) const {
  while (true) {
    const Duration left = std::min<Duration>(deadline - std::chrono::steady_clock::now(), 1h);
    if (left <= 0s) return false;
    pollfd watched{.fd = socket_.get(), .events = events};
    if (::poll(&watched, 1, static_cast<int>(left / 1ms) + 1) > 0) return true;
  }
}

CallError BlockingWire::failure(CallFailure kind, std::string_view cause) const {
  return {kind,
          fmt::format("cannot talk to the node at {}: {}", host_and_port(host_, port_), cause)};
}

CallError BlockingWire::failure(const WireError& error) const {
  if (error.fault == WireFault::wrong_cookie)
    return failure(CallFailure::wrong_cookie, error.cause);
  if (error.fault == WireFault::closed) return failure(CallFailure::broken, error.cause);
  if (wire_.established()) return failure(CallFailure::broken, error.cause);
  return failure(CallFailure::refused, "that is no Warren peer port (" + error.cause + ")");
}

}  // namespace warren::runtime
