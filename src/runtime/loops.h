#pragma once

#include <cstdint>
#include <memory>

#include "base/ids.h"
#include "base/result.h"
#include "io/disk.h"
#include "runtime/loop.h"

namespace warren::runtime {

class PeerPort;

struct LoopsOptions {
  NodeId self{};
  std::uint16_t shard_count = 1;
};

// A running broker's event loops: one for the controller and one per shard. While they exist, the
// peer port accepts links that are meant for `self`. A process may make one set after another.
class Loops {
 public:
  // `files` and `peer_port` must outlive the loops.
  static Result<std::unique_ptr<Loops>> start(LoopsOptions options, io::FileSystem& files,
                                              PeerPort& peer_port);
  // Calls `stop`.
  virtual ~Loops() = default;

  virtual std::uint16_t shard_count() const = 0;
  // A shard's loop, or the controller's for `control_shard`.
  virtual Loop& loop(ShardIndex shard) = 0;

  // Every loop finishes its turn and takes no other. Each then waits for the jobs that its workers
  // are running, drops those not begun, and destroys its links, its streams and its actor, in that
  // order. Blocks, so it must not be called from one of these loops. `Loop::post` stays safe.
  virtual void stop() = 0;
};

}  // namespace warren::runtime
