#include "simulator/cluster.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "base/log.h"
#include "replication/placement_rules.h"

namespace warren::sim {

using controller::Controller;
using controller::NodeType;

class Cluster::Listener final : public shard::ShardListener {
 public:
  void on_admitting(ShardIndex shard, bool admitting) override {
    if (!admitting) ++closings[shard];
    is_admitting[shard] = admitting;
  }
  void on_disk_failed(const Error& error) override { ADD_FAILURE() << error.message; }

  std::map<ShardIndex, std::uint64_t> closings;
  std::map<ShardIndex, bool> is_admitting;
};

Cluster::Cluster(const ClusterOptions& options)
    : options_(options),
      random_(~options.seed),
      nodes_(options.nodes + options.spares),
      world_({.seed = options.seed, .machines = size(), .between_machines = options.network}) {
  const bool is_replay = std::getenv("WARREN_TRACE") != nullptr;
  log::set_level(is_replay ? log::Level::debug : log::Level::error);
  log::redirect([this, is_replay](log::Level level, std::string_view line) {
    if (is_replay || line.starts_with("stopping on a broken invariant")) {
      fmt::print(stderr, "seed {} {:10.6f} s {}: {}\n", options_.seed,
                 std::chrono::duration<double>(world_.now().time_since_epoch()).count(), raw(level),
                 line);
    }
  });
  world_.after_each_turn([this](Machine machine, ShardIndex loop) {
    if (loop == control_shard) return;
    observe(machine, loop);
    if (after_shard_turn_) after_shard_turn_(machine, loop);
  });
  nodes_[0].is_blank = false;
  start(0);
  for (Machine machine = 1; machine < options.nodes; ++machine) {
    begin_join(machine, 0,
               machine <= options.types.size() ? options.types[machine - 1] : NodeType::disc);
    WARREN_CHECK(world_.run_until([&] { return !is_blank(machine); }));
  }
  EXPECT_TRUE(world_.run_until([this] { return all_running_serve(); }));
  world_.run_for(50ms);
}

Cluster::~Cluster() {
  log::redirect([](log::Level, std::string_view) {});
}

void Cluster::begin_join(Machine machine, Machine through, NodeType type) {
  const NodeId id{random_.next()};
  world_.post(through, control_shard, [=, this] {
    controller(through).admit(name(machine), fakes::World::host(machine), 1, type, id,
                              [=, this](const Result<controller::Invitation>& given) {
                                if (!given) return;
                                world_.after(0ms, [=, this] { accept(machine, *given, type); });
                              });
  });
}

void Cluster::accept(Machine machine, const controller::Invitation& invitation, NodeType type) {
  if (!is_blank(machine) || !Controller::accept_invitation(world_.disk(machine), invitation))
    return;
  nodes_[machine].is_blank = false;
  nodes_[machine].is_witness = type == NodeType::witness;
  // A disk may have filled up meanwhile. Whoever starts stopped nodes then tries again.
  std::ignore = try_start(machine);
}

void Cluster::wipe(Machine machine) {
  log::debug("wiping {}", name(machine));
  observer_.on_spoiled(replica(machine).node);
  world_.disk(machine).wipe();
  nodes_[machine].is_blank = true;
}

Status Cluster::try_start(Machine machine, std::optional<std::uint16_t> shard_count) {
  Node& node = nodes_[machine];
  node.shard_count =
      shard_count.value_or(node.shard_count > 0 ? node.shard_count : options_.shard_count);
  node.is_stopping = false;
  node.shards.clear();
  node.view_indexes.assign(node.shard_count, 0);
  node.listener = std::make_unique<Listener>();
  const auto id = Controller::identify(world_.disk(machine), name(machine), random_.next());
  WARREN_TRY(id);
  world_.start(machine, *id, node.shard_count);
  Status opened = open_actors(machine);
  if (!opened) world_.kill(machine);
  log::debug("starting {} as {:016x}, boot {}: {}", name(machine), raw(*id),
             raw(node.self.incarnation), opened ? "done" : opened.error().message);
  return opened;
}

Status Cluster::open_actors(Machine machine) {
  Node& node = nodes_[machine];
  auto controller =
      Controller::open(world_.environment(machine, control_shard),
                       {name(machine), fakes::World::host(machine), 1, node.shard_count,
                        [](const Error& error) { ADD_FAILURE() << error.message; },
                        [this, machine](const controller::Notice& notice) {
                          world_.after(0ms, [=, this] { yield(machine, notice); });
                        }});
  WARREN_TRY(controller);
  node.controller = controller->get();
  node.self = node.controller->self();
  world_.install(machine, control_shard, std::move(*controller));

  WARREN_TRY(storage::Store::prepare(world_.disk(machine), node.shard_count, options_.store));
  for (ShardIndex index{}; raw(index) < node.shard_count; index = successor(index)) {
    auto shard = shard::Shard::open(world_.environment(machine, index),
                                    {.self = node.self,
                                     .index = index,
                                     .shard_count = node.shard_count,
                                     .store = options_.store,
                                     .queue_memory_bytes = options_.queue_memory_bytes,
                                     .first_definitions = {definitions::AddVhost{"/"}}},
                                    *node.listener);
    WARREN_TRY(shard);
    node.shards.push_back(shard->get());
    world_.install(machine, index, std::move(*shard));
  }
  return {};
}

void Cluster::start(Machine machine, std::optional<std::uint16_t> shard_count) {
  const Status started = try_start(machine, shard_count);
  EXPECT_TRUE(started) << name(machine) << " cannot start: " << started.error().message;
}

void Cluster::yield(Machine machine, const controller::Notice& notice) {
  world_.kill(machine);
  if (notice.is_forgotten) return wipe(machine);
  WARREN_CHECK(Controller::yield(world_.disk(machine), notice));
  start(machine);
}

void Cluster::start_stopped() {
  for (Machine machine = 0; machine < size(); ++machine) {
    if (nodes_[machine].is_stopping) world_.run_until([&] { return !world_.is_running(machine); });
    if (!world_.is_running(machine) && !is_blank(machine)) start(machine);
  }
}

void Cluster::on_every_shard(Machine machine, void (shard::Shard::*step)(std::function<void()>),
                             const std::function<void()>& then) {
  const auto left = std::make_shared<std::size_t>(shard_count(machine));
  for (ShardIndex index{}; raw(index) < shard_count(machine); index = successor(index)) {
    world_.post(machine, index, [=, this] {
      (shard(machine, index).*step)([left, then] {
        if (--*left == 0) then();
      });
    });
  }
}

void Cluster::begin_stop(Machine machine) {
  if (std::exchange(nodes_[machine].is_stopping, true)) return;
  const auto end_process = [this, machine, leaver = replica(machine)] {
    world_.after(0ms, [=, this] {
      if (world_.is_running(machine) && replica(machine) == leaver) world_.kill(machine);
    });
  };
  on_every_shard(machine, &shard::Shard::close_clients, [=, this] {
    world_.post(machine, control_shard, [=, this] {
      nodes_[machine].controller->leave(
          [=, this] { on_every_shard(machine, &shard::Shard::sync, end_process); });
    });
  });
}

void Cluster::stop(Machine machine) {
  begin_stop(machine);
  EXPECT_TRUE(world_.run_until([&] { return !world_.is_running(machine); }));
}

shard::Shard& Cluster::shard(Machine machine, ShardIndex index) const {
  return *nodes_[machine].shards[raw(index)];
}

std::uint64_t Cluster::closings(Machine machine, ShardIndex index) const {
  return nodes_[machine].listener->closings[index];
}

bool Cluster::admits(Machine machine, ShardIndex index) const {
  return nodes_[machine].listener->is_admitting[index];
}

bool Cluster::serves(Machine machine) const {
  const auto& shards = nodes_[machine].shards;
  return world_.is_running(machine) && !nodes_[machine].is_stopping &&
         std::all_of(shards.begin(), shards.end(), [](auto* one) { return one->serving(); });
}

bool Cluster::all_running_serve() const {
  for (Machine machine = 0; machine < size(); ++machine) {
    if (world_.is_running(machine) && !serves(machine) && !is_witness(machine)) return false;
  }
  return true;
}

registry::Outcome Cluster::submit(Machine through, const definitions::Request& request) {
  std::optional<registry::Outcome> outcome;
  world_.call(through, {}, [&] {
    shard(through).registry().submit(request, [&](auto given) { outcome = std::move(given); });
  });
  WARREN_CHECK(world_.run_until([&] { return outcome.has_value(); }));
  return *outcome;
}

QueueId Cluster::declare(Machine through, const std::string& name, const amqp::Table& arguments,
                         bool durable) {
  const definitions::DeclareQueue request{.vhost = "/",
                                          .name = name,
                                          .durable = durable,
                                          .arguments = arguments,
                                          .caller = {replica(through), 1}};
  const registry::Outcome outcome = submit(through, request);
  EXPECT_TRUE(outcome) << outcome.error().text;
  return watch(shard(through).registry().catalog().queue("/", name)->record);
}

QueueId Cluster::watch(const definitions::QueueRecord& record) {
  observer_.watch(record);
  return record.id;
}

definitions::SetPolicy policy_for(const std::string& pattern, const amqp::Table& definition) {
  return {{.vhost = "/", .name = "for " + pattern, .pattern = pattern, .definition = definition}};
}

void Cluster::set_policy(const std::string& pattern, const amqp::Table& definition) {
  Machine through = 0;
  while (!serves(through)) ++through;
  const registry::Outcome outcome = submit(through, policy_for(pattern, definition));
  EXPECT_TRUE(outcome) << outcome.error().text;
}

std::pair<std::size_t, std::size_t> Cluster::count_shards_with(const std::string& name) const {
  std::pair<std::size_t, std::size_t> counts;
  for (Machine machine = 0; machine < size(); ++machine) {
    if (!world_.is_running(machine) || nodes_[machine].is_stopping) continue;
    for (shard::Shard* one : nodes_[machine].shards) {
      if (!one->serving()) continue;
      const definitions::Catalog& catalog = one->registry().catalog();
      const bool has =
          catalog.queue("/", name) != nullptr || catalog.exchange("/", name) != nullptr;
      ++(has ? counts.first : counts.second);
    }
  }
  return counts;
}

void Cluster::observe(Machine machine, ShardIndex index) {
  const replication::ClusterView& seen = shard(machine, index).view();
  if (std::exchange(nodes_[machine].view_indexes[raw(index)], seen.index()) != seen.index()) {
    observer_.on_view(seen);
    if (are_clocks_steady_) expect_no_fenced_node_serves();
  }
}

void Cluster::expect_no_fenced_node_serves() const {
  for (Machine machine = 0; machine < size(); ++machine) {
    // A forced boot is the operator's exception.
    if (!serves(machine) || shard(machine).view().generation() != view().generation()) continue;
    EXPECT_FALSE(view().has_ended(replica(machine))) << name(machine) << " serves while fenced";
  }
}

const controller::Member* Cluster::member(Machine machine) const {
  const auto& members = view().members();
  const auto found =
      std::find_if(members.begin(), members.end(),
                   [wanted = name(machine)](auto& one) { return one.name == wanted; });
  return found == members.end() ? nullptr : &*found;
}

std::optional<Machine> Cluster::machine_of(NodeId node) const {
  for (Machine machine = 0; machine < size(); ++machine) {
    if (replica(machine).node == node && !is_blank(machine)) return machine;
  }
  return std::nullopt;
}

std::vector<Machine> Cluster::others(Machine machine) const {
  std::vector<Machine> rest;
  for (Machine other = 0; other < size(); ++other) {
    if (other != machine) rest.push_back(other);
  }
  return rest;
}

bool Cluster::has_copies(QueueId queue, std::size_t count) const {
  const auto& in_sync = placement(queue).in_sync;
  const auto is_running = [this](controller::Replica one) {
    const std::optional<Machine> machine = machine_of(one.node);
    return machine && world_.is_running(*machine) && replica(*machine) == one &&
           view().is_running(one);
  };
  return replication::is_led(placement(queue), view()) && in_sync.size() == count &&
         std::all_of(in_sync.begin(), in_sync.end(), is_running);
}

const storage::Log* Cluster::stored(Machine machine, QueueId queue) const {
  return shard(machine, shard_of(queue, shard_count(machine))).stored(queue);
}

}  // namespace warren::sim
