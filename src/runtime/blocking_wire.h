#pragma once

#include "runtime/admin_call.h"
#include "runtime/wire.h"

namespace warren::runtime {

// A connection to a peer port for a thread that has no loop. All its calls share one deadline.
class BlockingWire {
 public:
  BlockingWire(const TlsContext& tls, std::string host, std::uint16_t port, Duration timeout);

  Result<void, CallError> connect();
  // Sends `frame` and waits for the next one from the node.
  Result<Frame, CallError> exchange(Frame frame);
  CallError failure(CallFailure kind, std::string_view cause) const;

 private:
  // False once `deadline` has passed.
  bool await(short events, Instant deadline) const;
  CallError failure(const WireError& error) const;

  const std::string host_;
  const std::uint16_t port_;
  const Instant deadline_;
  Descriptor socket_;
  Wire wire_;
  Buffer input_;
};

}  // namespace warren::runtime
