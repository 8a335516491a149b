#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "controller/controller.h"
#include "fakes/world.h"
#include "shard/shard.h"

namespace warren::sim {

using fakes::Machine;

struct ClusterOptions {
  std::uint64_t seed = 1;
  std::size_t nodes = 3;
  // Of the nodes that join the first, which is a disc node, as are any that this leaves out.
  std::vector<controller::NodeType> types;
  std::uint16_t shard_count = 2;
  // Small, so that a short run retires segments, spills and reads back from disk.
  storage::StoreOptions store{.memory_bytes_max = 32 << 10, .segment_bytes = 64 << 10};
  fakes::Latency network{50us, 500us};
};

// Whole nodes, with the server's own controller and shards, in a simulated world.
class Cluster {
 public:
  // Returns once every node serves.
  explicit Cluster(const ClusterOptions& options = {});
  ~Cluster();

  fakes::World& world() { return world_; }
  std::size_t size() const { return nodes_.size(); }
  static std::string name(Machine machine) { return "rabbit@" + std::to_string(machine); }

  void start(Machine machine, std::optional<std::uint16_t> shard_count = std::nullopt);
  void start_stopped();
  // A clean stop. The process ends a little later.
  void begin_stop(Machine machine);
  void stop(Machine machine);

  // For running machines.
  shard::Shard& shard(Machine machine, ShardIndex index = {}) const;
  std::uint16_t shard_count(Machine machine) const { return nodes_[machine].shard_count; }
  controller::Replica replica(Machine machine) const { return nodes_[machine].self; }
  // How often the shard has closed its clients in this boot.
  std::uint64_t closings(Machine machine, ShardIndex index) const;
  bool serves(Machine machine) const;
  // Witnesses aside.
  bool all_running_serve() const;
  controller::NodeType type(Machine machine) const;
  controller::Controller& controller(Machine machine) const { return *nodes_[machine].controller; }

  // These run the world until the change has returned.
  registry::Outcome submit(Machine through, const definitions::Request& request);
  QueueId declare(Machine through, const std::string& name, const amqp::Table& arguments = {},
                  bool durable = true);
  // For a queue that was made in another way.
  QueueId watch(const definitions::QueueRecord& record);
  void set_policy(const std::string& pattern, const amqp::Table& definition);
  void mirror_all() { set_policy("", {{"ha-mode", "all"}}); }
  // How many serving shards have, and how many lack, a queue of that name.
  std::pair<std::size_t, std::size_t> count_shards_with(const std::string& queue) const;

  // The rest is as the newest view of any shard shows it, for queues made by `declare`.
  const replication::ClusterView& view() {
    follow_views();
    return newest_;
  }
  const controller::Placement& placement(QueueId queue) const;
  Machine primary(QueueId queue) const;
  std::vector<Machine> others(Machine machine) const;
  // It is led, and has this many running in-sync copies.
  bool has_copies(QueueId queue, std::size_t count) const;
  // How often it may have lost its transient messages, by passing to a restarted replica.
  std::uint64_t cold_starts(QueueId queue) const { return watched_.at(queue).cold_starts; }
  const storage::Log* stored(Machine machine, QueueId queue) const;

 private:
  class Listener;
  struct Node {
    controller::Replica self;
    std::uint16_t shard_count = 0;
    controller::Controller* controller = nullptr;
    std::vector<shard::Shard*> shards;
    std::unique_ptr<Listener> listener;
    bool is_stopping = false;
  };
  struct Watched {
    controller::Placement placement;
    std::uint64_t cold_starts = 0;
  };

  void join(Machine machine);
  void yield(Machine machine, const controller::Notice& notice);
  // Runs `step` on each shard of the machine, and `then` once all have called back.
  void on_every_shard(Machine machine, void (shard::Shard::*step)(std::function<void()>),
                      const std::function<void()>& then);
  void follow_views();

  ClusterOptions options_;
  Random random_;
  std::vector<Node> nodes_;
  replication::ClusterView newest_;
  std::map<QueueId, Watched> watched_;
  fakes::World world_;
};

}  // namespace warren::sim
