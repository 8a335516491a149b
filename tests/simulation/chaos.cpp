#include "simulation/chaos.h"

#include <gtest/gtest.h>

#include <array>

#include "base/log.h"
#include "replication/placement_rules.h"

namespace warren::sim {
namespace {

ClusterOptions random_options(std::uint64_t seed, Chaos::Weather weather, Random& random) {
  static constexpr std::array<std::size_t, 8> sizes{1, 2, 3, 3, 3, 3, 4, 5};
  static constexpr std::array<std::uint16_t, 3> shard_counts{1, 2, 4};
  const std::size_t least = weather == Chaos::Weather::anything ? 0 : 2;
  std::vector<controller::NodeType> types(4, controller::NodeType::disc);
  if (random.one_in(2)) {
    for (controller::NodeType& type : types) {
      if (!random.one_in(3)) type = controller::NodeType::ram;
    }
  }
  return {.seed = seed,
          .nodes = sizes.at(least + random.below(sizes.size() - least)),
          .types = types,
          .shard_count = shard_counts.at(random.below(shard_counts.size())),
          .store = {.memory_bytes_max = random.one_in(2) ? 8U << 10 : 1U << 20,
                    .segment_bytes = random.one_in(2) ? 32U << 10 : 128U << 10},
          .network = {50us, random.one_in(4) ? 5ms : 500us}};
}

}  // namespace

Chaos::Chaos(std::uint64_t seed, Weather weather)
    : random_(seed),
      weather_(weather),
      cluster_(random_options(seed, weather, random_)),
      ledger_(cluster_),
      world_(cluster_.world()) {}

std::uint64_t Chaos::run() {
  declare_queues();
  if (weather_ == Weather::one_fault_at_a_time) {
    ledger_.expect_only_pauses();
    for (int round = 0; round < 4 && !testing::Test::HasFailure(); ++round) fault_and_recover();
  } else {
    for (int round = 0; round < 16 && !testing::Test::HasFailure(); ++round) {
      work_for(random_.between(1ms, random_.one_in(3) ? 6s : 60ms));
      any_fault();
    }
  }
  if (!testing::Test::HasFailure()) heal();
  if (!testing::Test::HasFailure()) drain();
  return world_.trace_hash();
}

void Chaos::declare_queues() {
  cluster_.set_policy("^all", {{"ha-mode", "all"}});
  cluster_.set_policy("^two", {{"ha-mode", "exactly"}, {"ha-params", 2}});
  const auto declare = [this](const std::string& name, const amqp::Table& arguments) {
    return queues_.emplace_back(cluster_.declare(any_machine(), name, arguments));
  };
  dead_letters_ = declare("all-dead", {});
  rejecting_ = declare("all-work",
                       {{"x-dead-letter-exchange", ""}, {"x-dead-letter-routing-key", "all-dead"}});
  declare("all-limited", {{"x-max-length", 20}, {"x-overflow", "reject-publish"}});
  declare("two-priorities", {{"x-max-priority", 2}});
  declare("quorum", {{"x-queue-type", "quorum"}});
  if (weather_ == Weather::anything) declare("plain", {});
}

void Chaos::work_for(Duration duration) {
  // Busy at both ends, which is where the faults are.
  const Instant end = world_.now() + duration;
  for (int step = 0; world_.now() < end; ++step) {
    work();
    const bool is_busy = step < 30 || end - world_.now() < 20ms;
    const Duration rest = std::min(random_.between(0ms, 200ms), end - 20ms - world_.now());
    world_.run_for(is_busy ? random_.between(0ms, 1500us) : rest + 1us);
  }
}

void Chaos::work() {
  std::erase_if(connected_, [](Client* client) {
    if (!client->is_connected()) client->close_channel();
    return !client->is_connected();
  });
  const Machine machine = any_machine();
  if (cluster_.serves(machine)) {
    const auto shard = static_cast<ShardIndex>(random_.below(cluster_.shard_count(machine)));
    if (connected_.size() < 8)
      connected_.push_back(&clients_.emplace_back(cluster_, ledger_, machine, shard));
    if (random_.one_in(30)) change_definitions(machine, shard);
    if (random_.one_in(60)) move_a_queue(machine);
  }
  if (connected_.empty()) return;

  Client& client = *connected_[random_.below(connected_.size())];
  const QueueId queue = queues_[random_.below(queues_.size())];
  const std::uint64_t choice = random_.below(20);
  if (choice < 11) {
    // Dead letters come only from the queue that rejects them.
    client.publish(queue == dead_letters_ ? rejecting_ : queue,
                   {.count = static_cast<std::uint32_t>(1 + random_.below(8)),
                    .body_bytes = random_.below(random_.one_in(8) ? 4000 : 100),
                    .persistent = !random_.one_in(5),
                    .priority = static_cast<std::uint8_t>(random_.below(3))});
  } else if (choice < 13) {
    if (client.is_consuming() && !random_.one_in(4)) return;
    client.consume(queue, 1 + random_.below(20), random_.one_in(3));
  } else if (choice < 17) {
    client.settle(queue::Settlement::ack, random_.below(20));
  } else if (choice < 18) {
    client.settle(queue::Settlement::requeue, random_.below(5));
  } else if (choice < 19) {
    client.reject_if_from(rejecting_, random_.below(10));
  } else {
    client.set_prefetch(random_.below(20));
  }
}

void Chaos::move_a_queue(Machine through) {
  const QueueId queue = queues_[random_.below(queues_.size())];
  const replication::Instruction move{replication::Instruction::Kind::move,
                                      cluster_.replica(any_machine()).node};
  world_.post(through, {}, [=, this] { cluster_.shard(through).instruct(queue, move); });
}

// Promise 6: when a change returns, every shard that serves has it.
void Chaos::change_definitions(Machine machine, ShardIndex shard) {
  const bool deletes = !declared_.empty() && random_.one_in(3);
  const std::string name = deletes ? declared_.back() : "all-" + std::to_string(++names_made_);
  if (deletes) declared_.pop_back();
  world_.post(machine, shard, [=, this] {
    registry::Registry& registry = cluster_.shard(machine, shard).registry();
    if (!cluster_.shard(machine, shard).serving()) return;
    definitions::Request request = definitions::DeclareQueue{
        .vhost = "/", .name = name, .durable = true, .caller = {cluster_.replica(machine), 1}};
    if (deletes) {
      const definitions::Queue* queue = registry.catalog().queue("/", name);
      ASSERT_NE(queue, nullptr) << name << " is missing on a serving shard";
      request = definitions::DeleteQueue{queue->record.id};
    }
    registry.submit(request, [=, this](const registry::Outcome& outcome) {
      if (!outcome) {
        EXPECT_EQ(outcome.error().text, registry::no_disc_node().text);
        return;
      }
      const auto [have, lack] = cluster_.count_shards_with(name);
      EXPECT_EQ(deletes ? have : lack, 0U) << "a serving shard lags on " << name;
      (deletes ? deleted_ : declared_).push_back(name);
    });
  });
}

void Chaos::fault_and_recover() {
  work_for(random_.between(10ms, 80ms));
  const Machine victim = any_machine();
  const std::uint64_t fault = random_.below(6);
  log::debug("fault {} on {}", fault, Cluster::name(victim));
  if (fault == 0) world_.kill(victim);
  if (fault == 1) world_.cut_power(victim);
  if (fault == 2) world_.isolate(victim);
  if (fault == 3) world_.pause(victim);
  if (fault == 4) cluster_.begin_stop(victim);
  if (fault == 5) world_.break_links(victim, cluster_.others(victim).front());
  work_for(random_.between(1ms, random_.one_in(2) ? 10s : 100ms));
  heal();
}

void Chaos::any_fault() {
  const Machine one =
      random_.one_in(2) ? any_machine() : cluster_.primary(queues_[random_.below(queues_.size())]);
  const Machine other = any_machine();
  const std::uint64_t fault = random_.below(14);
  log::debug("fault {} on {} and {}", fault, Cluster::name(one), Cluster::name(other));
  for (Machine machine = 0; machine < cluster_.size(); ++machine) {
    if (world_.is_running(machine)) {
      if (random_.one_in(2)) world_.resume(machine);
    } else if (random_.one_in(2)) {
      cluster_.start(machine,
                     random_.one_in(4) ? 1 + random_.below(3) : cluster_.shard_count(machine));
    }
  }
  if (!world_.is_running(one)) return;
  switch (fault) {
    case 0:
    case 1:
      return world_.kill(one);
    case 2:
    case 3:
      return world_.cut_power(one);
    case 4:
      for (Machine machine = 0; machine < cluster_.size(); ++machine) {
        if (world_.is_running(machine)) world_.cut_power(machine);
      }
      return cluster_.start_stopped();
    case 5:
      return cluster_.begin_stop(one);
    case 6:
      return world_.isolate(one);
    case 7:
      return one == other ? void() : world_.block(one, other);
    case 8:
      return one == other ? void() : world_.break_links(one, other);
    case 9:
      return world_.pause(one);
    case 10:
      return world_.set_disk_latency(one, {1ms, random_.one_in(2) ? 100ms : 2ms});
    default:
      return heal_network();
  }
}

void Chaos::heal_network() {
  const auto healing = static_cast<fakes::Healing>(random_.below(3));
  world_.heal_all(healing);
  if (healing == fakes::Healing::stall) stalls_end_at_ = world_.now() + fakes::stall_max + 1s;
}

// Promise 7.
void Chaos::heal() {
  log::debug("healing");
  heal_network();
  for (Machine machine = 0; machine < cluster_.size(); ++machine) {
    if (world_.is_running(machine)) world_.resume(machine);
    world_.set_disk_latency(machine, {100us, 2ms});
  }
  cluster_.start_stopped();
  // A node may still be marked down for a silence that has just ended.
  for (int calm = 0, waited = 0; calm < 8; ++waited) {
    world_.run_for(250ms);
    const std::string ailment = find_ailment();
    ASSERT_TRUE(waited < 240 || ailment.empty()) << "the cluster has not healed: " << ailment;
    calm = ailment.empty() ? calm + 1 : 0;
  }
}

std::string Chaos::find_ailment() {
  for (Machine machine = 0; machine < cluster_.size(); ++machine) {
    if (!cluster_.serves(machine)) return Cluster::name(machine) + " does not serve";
  }
  for (const QueueId queue : queues_) {
    const definitions::Queue& known = *cluster_.shard(0).registry().catalog().queue(queue);
    if (!cluster_.has_copies(
            queue, replication::wanted_copies(known.settings.mirroring, cluster_.view()))) {
      return fmt::format("{} ({:016x}) lacks a primary or a copy", known.record.name, raw(queue));
    }
  }
  const auto is_waiting = [](const Client& one) {
    return one.is_connected() && one.unanswered() > 0;
  };
  return std::any_of(clients_.begin(), clients_.end(), is_waiting) ? "a publish is unanswered" : "";
}

void Chaos::drain() {
  // A link that nothing has used since it stalled is still to time out.
  if (world_.now() < stalls_end_at_) world_.run_for(stalls_end_at_ - world_.now());
  for (Client& client : clients_) client.close_channel();
  world_.run_for(100ms);
  Client& inspector = clients_.emplace_back(cluster_, ledger_, any_machine());
  for (const QueueId queue : queues_) {
    const Machine machine = any_machine();
    log::debug("draining queue {:016x} through {}", raw(queue), Cluster::name(machine));
    clients_.emplace_back(cluster_, ledger_, machine).consume(queue, 100, true);
  }
  world_.run_for(100ms);
  const auto is_empty_everywhere = [this](QueueId queue) {
    for (Machine machine = 0; machine < cluster_.size(); ++machine) {
      const storage::Log* log = cluster_.stored(machine, queue);
      if (log != nullptr && !(log->live().empty() && log->staged().empty())) return false;
    }
    return true;
  };
  for (int waited = 0; !std::all_of(queues_.begin(), queues_.end(), is_empty_everywhere);
       ++waited) {
    ASSERT_LT(waited, 300) << "a copy of a queue cannot be drained";
    world_.run_for(100ms);
  }
  for (const QueueId queue : queues_) {
    const queue::Answer answer = inspector.ask(queue, queue::Question::count);
    EXPECT_EQ(answer.ready + answer.unacked, 0U);
    EXPECT_EQ(answer.consumers, 1U) << "queue " << std::hex << raw(queue);
  }
  ledger_.expect_nothing_lost({dead_letters_});
  for (const std::string& name : declared_)
    EXPECT_EQ(cluster_.count_shards_with(name).second, 0U) << name;
  for (const std::string& name : deleted_)
    EXPECT_EQ(cluster_.count_shards_with(name).first, 0U) << name;
}

}  // namespace warren::sim
