#include "simulation/cluster.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "base/codec.h"
#include "base/log.h"
#include "replication/placement_rules.h"

namespace warren::sim {

class Cluster::Listener final : public shard::ShardListener {
 public:
  void on_admitting(ShardIndex shard, bool admitting) override {
    if (!admitting) ++closings[shard];
  }
  void on_disk_failed(const Error& error) override { ADD_FAILURE() << error.message; }

  std::map<ShardIndex, std::uint64_t> closings;
};

Cluster::Cluster(const ClusterOptions& options)
    : options_(options),
      random_(~options.seed),
      nodes_(options.nodes),
      world_(
          {.seed = options.seed, .machines = options.nodes, .between_machines = options.network}) {
  const bool is_replay = std::getenv("WARREN_TRACE") != nullptr;
  log::set_level(log::Level::debug);
  log::redirect([this, is_replay](log::Level level, std::string_view line) {
    if (is_replay || line.starts_with("stopping on a broken invariant")) {
      fmt::print(stderr, "seed {} {:10.6f} s {}: {}\n", options_.seed,
                 std::chrono::duration<double>(world_.now().time_since_epoch()).count(), raw(level),
                 line);
    }
  });
  world_.after_each_step([this] { follow_views(); });
  start(0);
  for (Machine machine = 1; machine < size(); ++machine) join(machine);
  EXPECT_TRUE(world_.run_until([this] { return all_running_serve(); }));
  world_.run_for(50ms);
}

Cluster::~Cluster() {
  log::redirect([](log::Level, std::string_view) {});
}

void Cluster::join(Machine machine) {
  std::optional<Result<controller::Invitation>> invitation;
  world_.call(0, control_shard, [&] {
    nodes_[0].controller->admit(name(machine), fakes::World::host(machine), 1, type(machine),
                                NodeId{random_.next()},
                                [&](auto given) { invitation = std::move(given); });
  });
  WARREN_CHECK(world_.run_until([&] { return invitation.has_value(); }));
  WARREN_CHECK(controller::Controller::accept_invitation(world_.disk(machine), **invitation));
  start(machine);
}

void Cluster::start(Machine machine, std::optional<std::uint16_t> shard_count) {
  Node& node = nodes_[machine];
  node = {.shard_count =
              shard_count.value_or(node.shard_count > 0 ? node.shard_count : options_.shard_count),
          .listener = std::make_unique<Listener>()};
  const auto id =
      controller::Controller::identify(world_.disk(machine), name(machine), random_.next());
  world_.start(machine, *id, node.shard_count);
  auto controller =
      controller::Controller::open(world_.environment(machine, control_shard),
                                   {name(machine), fakes::World::host(machine), 1, node.shard_count,
                                    [](const Error& error) { ADD_FAILURE() << error.message; },
                                    [this, machine](const controller::Notice& notice) {
                                      world_.after(0ms, [=, this] { yield(machine, notice); });
                                    }});
  node.controller = controller->get();
  node.self = node.controller->self();
  world_.install(machine, control_shard, std::move(*controller));

  WARREN_CHECK(storage::Store::prepare(world_.disk(machine), node.shard_count));
  for (ShardIndex index{}; raw(index) < node.shard_count; index = successor(index)) {
    auto shard = shard::Shard::open(
        world_.environment(machine, index),
        {node.self, index, node.shard_count, options_.store, {}, {definitions::AddVhost{"/"}}},
        *node.listener);
    node.shards.push_back(shard->get());
    world_.install(machine, index, std::move(*shard));
  }
  log::debug("started {} as {:016x}, boot {}", name(machine), raw(*id), raw(node.self.incarnation));
}

void Cluster::yield(Machine machine, const controller::Notice& notice) {
  world_.kill(machine);
  WARREN_CHECK(controller::Controller::yield(world_.disk(machine), notice));
  if (!notice.is_forgotten) start(machine);
}

void Cluster::start_stopped() {
  for (Machine machine = 0; machine < size(); ++machine) {
    if (nodes_[machine].is_stopping) world_.run_until([&] { return !world_.is_running(machine); });
    if (!world_.is_running(machine)) start(machine);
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

bool Cluster::serves(Machine machine) const {
  const auto& shards = nodes_[machine].shards;
  return world_.is_running(machine) && !nodes_[machine].is_stopping &&
         std::all_of(shards.begin(), shards.end(), [](auto* one) { return one->serving(); });
}

bool Cluster::all_running_serve() const {
  for (Machine machine = 0; machine < size(); ++machine) {
    if (world_.is_running(machine) && !serves(machine) &&
        type(machine) != controller::NodeType::witness)
      return false;
  }
  return true;
}

controller::NodeType Cluster::type(Machine machine) const {
  return machine > 0 && machine <= options_.types.size() ? options_.types[machine - 1]
                                                         : controller::NodeType::disc;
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
  watched_.try_emplace(record.id, Watched{newest_.placement(record.id, record.first_placement)});
  return record.id;
}

void Cluster::set_policy(const std::string& pattern, const amqp::Table& definition) {
  Machine through = 0;
  while (!serves(through)) ++through;
  const definitions::PolicyRecord policy{
      .vhost = "/", .name = "for " + pattern, .pattern = pattern, .definition = definition};
  const registry::Outcome outcome = submit(through, definitions::SetPolicy{policy});
  EXPECT_TRUE(outcome) << outcome.error().text;
}

std::pair<std::size_t, std::size_t> Cluster::count_shards_with(const std::string& queue) const {
  std::pair<std::size_t, std::size_t> counts;
  for (Machine machine = 0; machine < size(); ++machine) {
    if (!world_.is_running(machine) || nodes_[machine].is_stopping) continue;
    for (shard::Shard* one : nodes_[machine].shards) {
      if (!one->serving()) continue;
      ++(one->registry().catalog().queue("/", queue) != nullptr ? counts.first : counts.second);
    }
  }
  return counts;
}

void Cluster::follow_views() {
  for (Machine machine = 0; machine < size(); ++machine) {
    if (!world_.is_running(machine)) continue;
    for (const shard::Shard* one : nodes_[machine].shards) {
      if (one->view().index() <= newest_.index()) continue;
      newest_ = one->view();
      for (auto& [queue, watched] : watched_) {
        const controller::Placement& was = watched.placement;
        const controller::Placement now = newest_.placement(queue, was);
        if (now.version == was.version) continue;
        log::debug("queue {:016x}: version {}, epoch {}, primary {:016x}, {} in sync", raw(queue),
                   now.version, raw(now.epoch), raw(now.primary.node), now.in_sync.size());
        const bool is_warm = now.version == was.version + 1 &&
                             std::count(was.in_sync.begin(), was.in_sync.end(), now.primary) > 0;
        if (now.epoch != was.epoch && !is_warm) ++watched.cold_starts;
        watched.placement = now;
      }
    }
  }
}

const controller::Placement& Cluster::placement(QueueId queue) const {
  return queue == definitions_log ? newest_.placements().at(queue) : watched_.at(queue).placement;
}

Machine Cluster::primary(QueueId queue) const {
  Machine machine = 0;
  while (replica(machine).node != placement(queue).primary.node) ++machine;
  return machine;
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
    for (Machine machine = 0; machine < size(); ++machine) {
      if (replica(machine) == one) return world_.is_running(machine) && newest_.is_running(one);
    }
    return false;
  };
  return replication::is_led(placement(queue), newest_) && in_sync.size() == count &&
         std::all_of(in_sync.begin(), in_sync.end(), is_running);
}

const storage::Log* Cluster::stored(Machine machine, QueueId queue) const {
  return shard(machine, shard_of(queue, shard_count(machine))).stored(queue);
}

}  // namespace warren::sim
