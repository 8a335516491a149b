#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/result.h"
#include "runtime/listen_address.h"

namespace warren::runtime {

// Call it at most once, from any thread, at any later time: it is harmless once the caller or the
// port has gone. Dropping it uncalled closes the caller's connection.
using AdminReply = std::function<void(std::string response)>;
// Runs on the peer port's thread, and only for callers who proved the cookie. It must not block.
using AdminHandler = std::function<void(std::string request, AdminReply reply)>;

struct PeerPortOptions {
  ListenAddress address;
  std::string cookie;
  AdminHandler on_admin_request;
};

// Where other nodes and the command line reach this process, whether or not its broker is running.
// It has a thread of its own. The wire protocol is in docs/peer-protocol.md.
class PeerPort {
 public:
  static Result<std::unique_ptr<PeerPort>> open(PeerPortOptions options);
  // First sends the replies that were given before this call, for at most two seconds.
  virtual ~PeerPort() = default;

  virtual std::uint16_t port() const = 0;
};

}  // namespace warren::runtime
