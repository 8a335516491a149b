#include "runtime/wire_socket.h"

namespace warren::runtime {

void WireSocket::open(WireConnection connection) {
  if (!attach(std::move(connection.socket))) {
    return on_broken({WireFault::closed, "the system can watch no more sockets"});
  }
  wire_ = std::move(connection.wire);
  socket_full_ = false;
  await(Readiness::readable);
  flush_later();
}

WireConnection WireSocket::release() {
  if (wire_) wire_->feed({});  // What it was fed lies in this loop's buffer.
  return {detach(), std::move(wire_)};
}

void WireSocket::send(Frame frame) {
  wire_->send(std::move(frame));
  flush_later();
}

void WireSocket::on_ready(Readiness readiness) {
  if (readiness == Readiness::writable) {
    socket_full_ = false;
    return flush_later();
  }
  // One link carries the traffic of many clients, so it gets a larger share of the turn.
  constexpr int reads_per_turn_max = 4;
  for (int reads = 0; reads < reads_per_turn_max; ++reads) {
    if (!read_frames()) break;
  }
  if (!wire_) return;
  await(Readiness::readable);
  if (wire_->wants_to_write()) flush_later();
}

bool WireSocket::read_frames() {
  const std::span<char> buffer = loop().read_buffer().room();
  const Transfer got = receive(descriptor(), buffer);
  if (got.ended) {
    fail(closed_error(got));
    return false;
  }
  wire_->feed({buffer.data(), got.bytes});
  while (wire_ && !retired()) {
    auto frame = wire_->next_frame();
    if (!frame) {
      wire_->write_to(descriptor());  // TLS's alert tells the other side why.
      fail(frame.error());
    } else if (*frame) {
      on_frame(std::move(**frame));
    } else {
      return got.bytes == buffer.size();
    }
  }
  return false;
}

void WireSocket::flush() {
  if (!wire_ || socket_full_) return;
  const Transfer sent = wire_->write_to(descriptor());
  if (sent.ended) {
    loop().turn_again();
    return fail(closed_error(sent));
  }
  if (!wire_->wants_to_write()) return on_drained();
  socket_full_ = true;
  await(Readiness::writable);
}

void WireSocket::fail(const WireError& error) {
  release();
  on_broken(error);
}

}  // namespace warren::runtime
