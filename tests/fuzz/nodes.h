#pragma once

#include <list>
#include <memory>
#include <vector>

#include "controller/controller.h"
#include "fakes/world.h"
#include "shard/shard.h"

namespace warren::fuzz {

using fakes::Machine;

inline constexpr storage::StoreOptions small_store{.memory_bytes_max = 8 << 10,
                                                   .segment_bytes = 32 << 10};

inline std::string node_name(Machine machine) {
  return "rabbit@" + std::to_string(machine);
}

struct NodesOptions {
  std::uint64_t seed = 1;
  std::size_t count = 1;
  bool proxy_protocol = false;
};

// Whole nodes of one shard each, in a simulated world. They have the user guest, and mirror every
// queue. Their limits are small, so that short inputs reach them.
class Nodes final : shard::ShardListener {
 public:
  explicit Nodes(const NodesOptions& options = {});
  ~Nodes() override;

  // Starts all of them on empty disks, and returns once they serve.
  void form();
  // Starts one on whatever its disk holds.
  Status start(Machine machine);
  bool await_service(Duration limit);

  fakes::World& world() { return *world_; }
  std::size_t count() const { return shards_.size(); }
  shard::Shard& shard(Machine machine) const { return *shards_[machine]; }
  controller::Controller& controller(Machine machine) const { return *controllers_[machine]; }
  // What the nodes have sent each other.
  const std::vector<io::Parcel>& traffic() const { return traffic_; }

 private:
  class Tap;

  void on_admitting(ShardIndex /*shard*/, bool /*admitting*/) override {}
  void on_disk_failed(const Error& /*error*/) override {}
  void invite(Machine machine);
  const io::Environment& tapped(Machine machine, ShardIndex loop);

  NodesOptions options_;
  std::vector<controller::Controller*> controllers_;
  std::vector<shard::Shard*> shards_;
  std::vector<io::Parcel> traffic_;
  std::list<Tap> taps_;
  std::unique_ptr<fakes::World> world_;
};

}  // namespace warren::fuzz
