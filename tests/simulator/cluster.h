#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "controller/controller.h"
#include "fakes/world.h"
#include "shard/shard.h"
#include "simulator/observer.h"

namespace warren::sim {

using fakes::Machine;

struct ClusterOptions {
  std::uint64_t seed = 1;
  std::size_t nodes = 3;
  std::size_t spares = 0;  // Further machines, with empty disks.
  // Of the nodes that join the first, which is a disc node, as are any that this leaves out.
  std::vector<controller::NodeType> types;
  std::uint16_t shard_count = 2;
  // Small, so that a short run retires segments, spills and reads back from disk.
  storage::StoreOptions store{.memory_bytes_max = 32 << 10, .segment_bytes = 64 << 10};
  std::uint64_t queue_memory_bytes = 1 << 20;
  fakes::Latency network{50us, 500us};
};

// Whole nodes, with the server's own controller and shards, in a simulated world.
class Cluster {
 public:
  // Returns once every node serves.
  explicit Cluster(const ClusterOptions& options = {});
  ~Cluster();

  fakes::World& world() { return world_; }
  const Observer& observer() const { return observer_; }
  // Counts machines, members or not.
  std::size_t size() const { return nodes_.size(); }
  static std::string name(Machine machine) { return "rabbit@" + std::to_string(machine); }
  // For checking invariants. It must not act on the world.
  void after_each_shard_turn(std::function<void(Machine, ShardIndex)> hook) {
    after_shard_turn_ = std::move(hook);
  }

  Status try_start(Machine machine, std::optional<std::uint16_t> shard_count = std::nullopt);
  void start(Machine machine, std::optional<std::uint16_t> shard_count = std::nullopt);
  void start_stopped();
  // A clean stop. The process ends a little later.
  void begin_stop(Machine machine);
  void stop(Machine machine);

  // Its disk belongs to no node.
  bool is_blank(Machine machine) const { return nodes_[machine].is_blank; }
  // Asks a running node to admit a blank machine, which starts if the answer comes.
  void begin_join(Machine machine, Machine through, controller::NodeType type);
  // For a machine that is not running.
  void wipe(Machine machine);
  void on_damaged(Machine machine) { observer_.on_spoiled(replica(machine).node); }
  // Promise 6 and the `redelivered` mark assume that no steady clock stands still.
  void distrust_clocks() { are_clocks_steady_ = false; }
  bool are_clocks_steady() const { return are_clocks_steady_; }

  // For running machines.
  shard::Shard& shard(Machine machine, ShardIndex index = {}) const;
  std::uint16_t shard_count(Machine machine) const { return nodes_[machine].shard_count; }
  controller::Replica replica(Machine machine) const { return nodes_[machine].self; }
  // How often the shard has closed its clients in this boot.
  std::uint64_t closings(Machine machine, ShardIndex index) const;
  bool admits(Machine machine, ShardIndex index) const;
  bool serves(Machine machine) const;
  bool is_witness(Machine machine) const { return nodes_[machine].is_witness; }
  // Witnesses aside.
  bool all_running_serve() const;
  controller::Controller& controller(Machine machine) const { return *nodes_[machine].controller; }

  // These run the world until the change has returned.
  registry::Outcome submit(Machine through, const definitions::Request& request);
  QueueId declare(Machine through, const std::string& name, const amqp::Table& arguments = {},
                  bool durable = true);
  // For a queue that was made in another way.
  QueueId watch(const definitions::QueueRecord& record);
  void set_policy(const std::string& pattern, const amqp::Table& definition);
  void mirror_all() { set_policy("", {{"ha-mode", "all"}}); }
  // How many serving shards have, and how many lack, a queue or an exchange of that name.
  std::pair<std::size_t, std::size_t> count_shards_with(const std::string& name) const;

  // The rest is as the newest view of any shard shows it, for queues that are watched.
  const replication::ClusterView& view() const { return observer_.view(); }
  const controller::Placement& placement(QueueId queue) const { return observer_.placement(queue); }
  // Shows the observer a shard's view in the middle of its turn.
  void observe(Machine machine, ShardIndex index);
  // The member with the machine's name. It may be one whose disk has been wiped.
  const controller::Member* member(Machine machine) const;
  std::optional<Machine> machine_of(NodeId node) const;
  Machine primary(QueueId queue) const { return machine_of(placement(queue).primary.node).value(); }
  std::vector<Machine> others(Machine machine) const;
  // It is led, and has this many running in-sync copies.
  bool has_copies(QueueId queue, std::size_t count) const;
  const storage::Log* stored(Machine machine, QueueId queue) const;

 private:
  class Listener;
  struct Node {
    bool is_blank = true;
    bool is_witness = false;
    controller::Replica self;
    std::uint16_t shard_count = 0;
    controller::Controller* controller = nullptr;
    std::vector<shard::Shard*> shards;
    std::vector<std::uint64_t> view_indexes;  // As of each shard's last turn.
    std::unique_ptr<Listener> listener;
    bool is_stopping = false;
  };

  Status open_actors(Machine machine);
  void accept(Machine machine, const controller::Invitation& invitation, controller::NodeType type);
  void yield(Machine machine, const controller::Notice& notice);
  // Runs `step` on each shard of the machine, and `then` once all have called back.
  void on_every_shard(Machine machine, void (shard::Shard::*step)(std::function<void()>),
                      const std::function<void()>& then);

  void expect_no_fenced_node_serves() const;

  ClusterOptions options_;
  Random random_;
  std::vector<Node> nodes_;
  Observer observer_;
  bool are_clocks_steady_ = true;
  std::function<void(Machine, ShardIndex)> after_shard_turn_;
  fakes::World world_;
};

definitions::SetPolicy policy_for(const std::string& pattern, const amqp::Table& definition);

}  // namespace warren::sim
