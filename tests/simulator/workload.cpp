#include "simulator/workload.h"

#include <gtest/gtest.h>

#include "base/log.h"
#include "replication/primary.h"

namespace warren::sim {
namespace {

constexpr const char* dead_letters = "all-dead";
constexpr const char* rejecting = "all-work";
constexpr const char* archive = "all-archive";
constexpr const char* fleeting = "two-fleeting";

amqp::Table exactly(std::int64_t copies) {
  return {{"ha-mode", "exactly"}, {"ha-params", copies}};
}

// A node that finds old damage to its definitions steps down even after the faults have stopped.
bool has_kept_all_nodes_since(const replication::ClusterView& view, std::uint64_t index) {
  return std::all_of(view.members().begin(), view.members().end(), [&](const auto& member) {
    return view.has_run_since({member.id, member.incarnation}, index);
  });
}

}  // namespace

Workload::Workload(Cluster& cluster, std::deque<Client>& clients, std::uint64_t seed,
                   bool keeps_mirrors)
    : cluster_(cluster),
      world_(cluster.world()),
      clients_(clients),
      random_(seed),
      keeps_mirrors_(keeps_mirrors),
      ledger_(cluster),
      kinds_{{dead_letters},
             {rejecting,
              {{"x-dead-letter-exchange", ""}, {"x-dead-letter-routing-key", dead_letters}}},
             {"two-expiring",
              {{"x-message-ttl", 30},
               {"x-dead-letter-exchange", ""},
               {"x-dead-letter-routing-key", dead_letters}}},
             {archive},
             {fleeting},
             {"all-limited", {{"x-max-length", 20}, {"x-overflow", "reject-publish"}}},
             {"two-priorities", {{"x-max-priority", 2}}},
             {"all-transient", {}, false},
             {"quorum", {{"x-queue-type", "quorum"}}}} {
  if (!keeps_mirrors) kinds_.push_back({"plain"});
  cluster_.set_policy("^all", {{"ha-mode", "all"}});
  cluster_.set_policy("^two", exactly(2));
  for (const Kind& kind : kinds_) {
    const Place place = serving_place().value();
    cluster_.declare(place.machine, kind.name, kind.arguments, kind.durable);
    const QueueId queue = find_or_declare(place, kind).value();
    if (kind.name == archive) archive_ = queue;
  }
  cluster_.after_each_shard_turn(
      [this](Machine machine, ShardIndex shard) { on_shard_turn(machine, shard); });
}

Workload::Place Workload::any_place() {
  const Machine machine = random_.below(cluster_.size());
  return {machine, static_cast<ShardIndex>(
                       random_.below(std::max<std::uint16_t>(cluster_.shard_count(machine), 1)))};
}

std::optional<Workload::Place> Workload::serving_place() {
  for (int attempt = 0; attempt < 100; ++attempt) {
    const Place place = any_place();
    if (cluster_.serves(place.machine)) return place;
  }
  return std::nullopt;
}

std::optional<Machine> Workload::any_primary() {
  const auto queue = std::next(queues_.begin(), static_cast<long>(random_.below(queues_.size())));
  return cluster_.machine_of(cluster_.placement(queue->first).primary.node);
}

std::optional<QueueId> Workload::find_or_declare(Place place, const Kind& kind) {
  const definitions::Queue* known =
      cluster_.shard(place.machine, place.shard).registry().catalog().queue("/", kind.name);
  if (known == nullptr) {
    submit(place, definitions::DeclareQueue{.vhost = "/",
                                            .name = kind.name,
                                            .durable = kind.durable,
                                            .arguments = kind.arguments,
                                            .caller = {cluster_.replica(place.machine), 1}});
    return std::nullopt;
  }
  const QueueId queue = cluster_.watch(known->record);
  if (queues_.emplace(queue, &kind).second) {
    log::debug("queue {:016x} is {}", raw(queue), kind.name);
    if (kind.name == dead_letters) ledger_.on_dead_letter_target(queue);
    if (kind.arguments.find("x-dead-letter-exchange")) ledger_.on_dead_letter_source(queue);
  }
  return queue;
}

void Workload::submit(Place place, definitions::Request request, std::function<void()> on_success) {
  world_.post(place.machine, place.shard,
              [this, place, request = std::move(request), on_success = std::move(on_success)] {
                shard::Shard& shard = cluster_.shard(place.machine, place.shard);
                if (!shard.serving()) return;
                shard.registry().submit(request, [=, this](const registry::Outcome& outcome) {
                  if (has_lost_definitions_) return;
                  if (!outcome) {
                    EXPECT_EQ(outcome.error().text, registry::no_disc_node().text);
                  } else if (on_success) {
                    on_success();
                  }
                });
              });
}

void Workload::work_for(Duration duration) {
  // Busy at both ends, which is where the faults are.
  const Instant end = world_.now() + duration;
  for (int step = 0; world_.now() < end && !has_lost_definitions_; ++step) {
    work();
    const bool is_busy = step < 30 || end - world_.now() < 20ms;
    const Duration rest = std::min(random_.between(0ms, 400ms), end - 20ms - world_.now());
    world_.run_for(is_busy ? random_.between(0ms, 1500us) : rest + 1us);
  }
}

void Workload::work() {
  std::erase_if(connected_, [](Client* client) {
    if (!client->is_connected()) client->close_channel();
    return !client->is_connected();
  });
  const Place place = any_place();
  if (cluster_.serves(place.machine)) {
    if (connected_.size() < 8)
      connected_.push_back(&clients_.emplace_back(cluster_, ledger_, place.machine, place.shard));
    if (random_.one_in(30)) change_exchanges(place);
    if (random_.one_in(60)) move_a_queue(place);
    if (random_.one_in(60)) delete_fleeting_queue(place);
    if (random_.one_in(100)) change_policy(place);
  }
  if (!connected_.empty()) act_as_client(*connected_[random_.below(connected_.size())]);
}

void Workload::act_as_client(Client& client) {
  const std::uint64_t choice = random_.below(20);
  if (choice < 13) {
    const Kind& kind = any_kind();
    const auto queue = find_or_declare({client.machine(), client.shard_index()}, kind);
    if (!queue) return;
    if (choice < 10) return publish(client, kind, *queue);
    if (kind.name == archive || (client.is_consuming() && !random_.one_in(4))) return;
    client.consume(*queue, 1 + random_.below(20), random_.one_in(3));
  } else if (choice < 17) {
    client.settle(queue::Settlement::ack, random_.below(20));
  } else if (choice < 18) {
    client.settle(queue::Settlement::requeue, random_.below(5));
  } else if (choice < 19) {
    if (client.is_consuming() && queues_.at(client.queue())->name == rejecting)
      client.reject_if_from(client.queue(), random_.below(10));
  } else {
    client.set_prefetch(random_.below(20));
  }
}

void Workload::publish(Client& client, const Kind& kind, QueueId queue) {
  if (kind.name == dead_letters) return;
  client.publish(queue, {.count = static_cast<std::uint32_t>(1 + random_.below(8)),
                         .body_bytes = random_.below(random_.one_in(8) ? 4000 : 100),
                         .persistent = kind.durable && (kind.name == archive || !random_.one_in(5)),
                         .priority = static_cast<std::uint8_t>(random_.below(3))});
}

// Promise 6: when a change returns, every shard that serves has it.
void Workload::change_exchanges(Place place) {
  const bool deletes = !declared_.empty() && random_.one_in(3);
  const std::string name = deletes ? declared_.back() : "exchange-" + std::to_string(++names_made_);
  definitions::Request request =
      definitions::DeclareExchange{.vhost = "/", .name = name, .durable = true};
  if (deletes) {
    declared_.pop_back();
    request = definitions::DeleteExchange{.vhost = "/", .name = name};
  }
  submit(place, std::move(request), [=, this] {
    if (!cluster_.are_clocks_steady() && deletes) return;
    const auto [have, lack] = cluster_.count_shards_with(name);
    EXPECT_TRUE((deletes ? have : lack) == 0 || !cluster_.are_clocks_steady())
        << "a serving shard lags on " << name;
    (deletes ? deleted_ : declared_).push_back(name);
  });
}

void Workload::change_policy(Place place) {
  std::vector<amqp::Table> choices{exactly(2), exactly(3), {{"ha-mode", "all"}}};
  if (!keeps_mirrors_) {
    const auto names = amqp::Value::array(
        {Cluster::name(any_place().machine), Cluster::name(any_place().machine)});
    choices.insert(choices.end(), {exactly(1),
                                   {{"max-length", 1'000'000}},
                                   {{"ha-mode", "nodes"}, {"ha-params", names}},
                                   {{"ha-mode", "all"}, {"ha-sync-mode", "manual"}}});
  }
  const std::size_t choice = random_.below(choices.size());
  submit(place, policy_for("^two", choices[choice]),
         [choice] { log::debug("policy choice {} applies", choice); });
}

void Workload::delete_fleeting_queue(Place place) {
  const definitions::Queue* known =
      cluster_.shard(place.machine, place.shard).registry().catalog().queue("/", fleeting);
  if (known == nullptr) return;
  const QueueId queue = known->record.id;
  ledger_.on_deletion_asked(queue);
  world_.post(place.machine, place.shard, [=, this] {
    cluster_.shard(place.machine, place.shard)
        .gateway()
        .ask(queue, queue::Question::remove, [](const queue::Answer& /*unused*/) {});
  });
}

void Workload::move_a_queue(Place place) {
  const auto queue = find_or_declare(place, any_kind());
  if (!queue) return;
  const replication::Instruction move{replication::Instruction::Kind::move,
                                      cluster_.replica(any_place().machine).node};
  world_.post(place.machine, place.shard,
              [=, this] { cluster_.shard(place.machine, place.shard).instruct(*queue, move); });
}

void Workload::on_shard_turn(Machine machine, ShardIndex shard) {
  const std::uint16_t shard_count = cluster_.shard_count(machine);
  if (cluster_.observer().is_spoiled(cluster_.replica(machine).node) &&
      shard == shard_of(definitions_log, shard_count)) {
    const storage::Log* log = cluster_.stored(machine, definitions_log);
    if (log != nullptr && log->marks().contains(replication::lost_data_mark)) {
      EXPECT_TRUE(cluster_.observer().was_at_risk(definitions_log)) << "definitions were lost";
      has_lost_definitions_ = true;
    }
  }
  if (has_lost_definitions_) return;
  const std::pair demands(ledger_.confirmed_count(archive_), cluster_.view().index());
  if (std::exchange(archive_checked_at_, demands) != demands) {
    for (Machine one = 0; one < cluster_.size(); ++one) expect_whole_archive(one);
  } else if (shard == shard_of(archive_, shard_count)) {
    expect_whole_archive(machine);
  }
}

// Promise 1, and so promise 2: whichever in-sync copy is promoted has all that was confirmed.
void Workload::expect_whole_archive(Machine machine) const {
  const NodeId node = cluster_.replica(machine).node;
  if (!world_.is_running(machine) || cluster_.observer().is_spoiled(node) ||
      cluster_.observer().was_at_risk(archive_) ||
      !replication::is_in_sync(cluster_.placement(archive_), node))
    return;
  const storage::Log* log = cluster_.stored(machine, archive_);
  // A node finds its copies once it has the definitions.
  if (log == nullptr && !cluster_.serves(machine)) return;
  EXPECT_GE(log == nullptr ? 0 : log->live().count(), ledger_.confirmed_count(archive_))
      << Cluster::name(machine) << " is in sync but lacks confirmed messages";
}

std::string Workload::find_ailment() {
  const Place place = serving_place().value();
  const definitions::Catalog& catalog =
      cluster_.shard(place.machine, place.shard).registry().catalog();
  for (const Kind& kind : kinds_) {
    const auto queue = find_or_declare(place, kind);
    if (!queue) return kind.name + " cannot be declared";
    const definitions::Mirroring& mirroring = catalog.queue(*queue)->settings.mirroring;
    if (mirroring.manual_sync) submit(place, policy_for("^two", exactly(2)));
    if (!cluster_.has_copies(*queue, replication::wanted_copies(mirroring, cluster_.view())))
      return fmt::format("{} ({:016x}) lacks a primary or a copy", kind.name, raw(*queue));
  }
  const auto is_waiting = [](const Client& one) {
    return one.is_connected() && one.unanswered() > 0;
  };
  return std::any_of(clients_.begin(), clients_.end(), is_waiting) ? "a publish is unanswered" : "";
}

void Workload::expect_gone_for_a_reason(QueueId queue, const Kind& kind) {
  EXPECT_TRUE(ledger_.is_doomed(queue) || cluster_.observer().was_at_risk(queue) ||
              (!kind.durable && !keeps_mirrors_))
      << kind.name << " has vanished";
  ledger_.on_queue_gone(queue);
}

bool Workload::is_empty_everywhere(QueueId queue) const {
  for (Machine machine = 0; machine < cluster_.size(); ++machine) {
    const storage::Log* log =
        world_.is_running(machine) ? cluster_.stored(machine, queue) : nullptr;
    if (log != nullptr && !(log->live().empty() && log->staged().empty())) return false;
  }
  return true;
}

void Workload::drain() {
  cluster_.after_each_shard_turn({});
  for (Client& client : clients_) client.close_channel();
  world_.run_for(100ms);
  Client& inspector = clients_.emplace_back(cluster_, ledger_, serving_place().value().machine);
  const std::uint64_t first_view_index = cluster_.view().index();
  std::vector<QueueId> remaining;
  for (const auto& [queue, kind] : queues_) {
    if (cluster_.shard(inspector.machine()).registry().catalog().queue(queue) == nullptr) {
      expect_gone_for_a_reason(queue, *kind);
    } else {
      remaining.push_back(queue);
      const Machine machine = serving_place().value().machine;
      clients_.emplace_back(cluster_, ledger_, machine).consume(queue, 100, true);
    }
  }
  const auto is_undrained = [this](const auto& entry) { return !is_empty_everywhere(entry.first); };
  for (int waited = 0;; ++waited) {
    world_.run_for(100ms);
    const auto undrained = std::find_if(queues_.begin(), queues_.end(), is_undrained);
    if (undrained == queues_.end()) break;
    ASSERT_LT(waited, 300) << "a copy of " << undrained->second->name << " cannot be drained";
  }
  for (const QueueId queue : remaining) {
    const queue::Answer answer = inspector.ask(queue, queue::Question::count);
    EXPECT_EQ(answer.ready + answer.unacked, 0U) << queues_.at(queue)->name;
    if (has_kept_all_nodes_since(cluster_.view(), first_view_index)) {
      EXPECT_EQ(answer.consumers, 1U) << queues_.at(queue)->name;
    }
  }
  ledger_.expect_nothing_lost();
  for (const std::string& name : declared_)
    EXPECT_EQ(cluster_.count_shards_with(name).second, 0U) << name;
  for (const std::string& name : deleted_)
    EXPECT_EQ(cluster_.count_shards_with(name).first, 0U) << name;
}

}  // namespace warren::sim
