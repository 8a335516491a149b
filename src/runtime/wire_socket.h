#pragma once

#include <memory>

#include "runtime/event_loop.h"
#include "runtime/wire.h"

namespace warren::runtime {

// A connection to or from a peer port, as it passes from one owner to the next.
struct WireConnection {
  Descriptor socket;
  std::unique_ptr<Wire> wire;
};

// Drives a Wire from a loop.
class WireSocket : public LoopSocket {
 public:
  using LoopSocket::LoopSocket;

 protected:
  // Starts reading and writing. On failure it calls `on_broken`.
  void open(WireConnection connection);
  // Stops doing so. Any callback may call it.
  WireConnection release();
  Wire& wire() const { return *wire_; }
  void send(Frame frame);

  virtual void on_frame(Frame frame) = 0;
  // The connection has been closed by now.
  virtual void on_broken(const WireError& error) = 0;
  // The socket has taken all that was sent.
  virtual void on_drained() {}

  void on_ready(Readiness readiness) override;

 private:
  void flush() override;
  // The other node can then sync while this one answers its clients.
  bool is_urgent() const override { return true; }
  // True if the socket may have more.
  bool read_frames();
  void fail(const WireError& error);

  std::unique_ptr<Wire> wire_;
  bool socket_full_ = false;
};

}  // namespace warren::runtime
