#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "io/stream.h"
#include "runtime/listen_address.h"

namespace warren::runtime {

class Loops;
class TlsService;

// Ports whose clients speak TLS.
struct TlsPorts {
  std::vector<ListenAddress> addresses;
  std::shared_ptr<TlsService> service;
};

// Runs on the loop of the shard that was given the connection. Returning null closes it.
using HandlerFactory = std::function<std::unique_ptr<io::StreamHandler>(ShardIndex, io::Stream&)>;

// Accepts clients and spreads them evenly over the shards. It starts closed. Any thread may call
// it, a loop's included, and no call waits for a loop. Destroy it before the Loops object.
class ClientListener {
 public:
  static std::unique_ptr<ClientListener> create(Loops& loops,
                                                const std::vector<ListenAddress>& addresses,
                                                HandlerFactory make_handler,
                                                const TlsPorts& tls = {});
  // Calls `close`.
  virtual ~ClientListener() = default;

  // Binds every address or none. Does nothing if it is open.
  virtual Status open() = 0;
  // New connections are refused from now on; those already accepted go on.
  virtual void close() = 0;
  // The bound port of each address, in order and the plain ones first; empty while closed.
  virtual std::vector<std::uint16_t> ports() const = 0;
};

}  // namespace warren::runtime
