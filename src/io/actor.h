#pragma once

#include "base/ids.h"
#include "base/time.h"
#include "io/clock.h"
#include "io/disk.h"
#include "io/network.h"

namespace warren::io {

// All that an actor knows of the world. The server and the simulator each provide one per loop.
struct Environment {
  Clock& clock;
  Network& network;
  FileSystem& files;
  Worker& log_worker;   // For the syncs that confirms wait on.
  Worker& bulk_worker;  // For reads and housekeeping, which must not delay those.
  std::uint64_t seed;
};

// The logic that one event loop runs. It opens no socket or file and reads no clock of its own.
class Actor {
 public:
  virtual ~Actor() = default;
  virtual void on_parcel(Parcel parcel) = 0;
  // This loop has a new link to `node`. Whatever it sent there before may have been lost.
  virtual void on_link_up(NodeId node) = 0;
  // The link broke or was refused, which usually means that the process is gone.
  virtual void on_link_down(NodeId node) = 0;
  // Ends every turn, whatever began it: does what is due and sends what has gathered. Returns when
  // the next turn is wanted if nothing happens before.
  virtual Instant end_turn() = 0;
};

}  // namespace warren::io
