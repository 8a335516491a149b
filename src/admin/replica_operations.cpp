#include <fmt/core.h>

#include <algorithm>

#include "admin/balance.h"
#include "admin/json.h"
#include "admin/operations.h"
#include "admin/pids.h"
#include "admin/whereabouts.h"
#include "base/contains.h"
#include "config/text.h"
#include "definitions/errors.h"
#include "definitions/pattern.h"
#include "shard/shard.h"

// sync_queue, rebalance and drain_progress each push their work on and say how much "remains". The
// caller repeats them until they are "done".
namespace warren::admin {
namespace {

using definitions::QueueType;
using replication::Instruction;

std::string described(const definitions::QueueRecord& queue) {
  return describe(queue.type == QueueType::delayed ? definitions::ResourceKind::exchange
                                                   : definitions::ResourceKind::queue,
                  queue.vhost, queue.name);
}

void for_each_queue(const Broker& broker, const auto& visit) {
  const definitions::Catalog& catalog = broker.registry.catalog();
  for (const QueueId id : catalog.queue_ids()) {
    const definitions::Queue& queue = *catalog.queue(id);
    visit(queue.record, whereabouts_of(queue, broker.view));
  }
}

// A caller that passes the "epoch" of an earlier reply only watches, unless the primary has
// changed.
void sync_queue(const Broker& broker, const std::shared_ptr<Call>& call,
                const definitions::Queue& queue) {
  const Whereabouts where = whereabouts_of(queue, broker.view);
  const std::string epoch = std::to_string(raw(where.epoch));
  const bool done = !where.primary.empty() && where.mirrors == where.mirrors_in_sync;
  if (!done && call->request["epoch"] != epoch) {
    broker.shard.instruct(queue.record.id, {Instruction::Kind::sync});
  }
  broker.gateway.ask(
      queue.record.id, queue::Question::count,
      [=, name = described(queue.record)](const queue::Answer& answer) {
        if (answer.outcome != queue::Outcome::ok) {
          return call->answer(Refusal{Failure::unavailable, name + " is down or deleted"});
        }
        call->answer(json::serialize(
            json::object{{"done", done}, {"remains", answer.uncopied}, {"epoch", epoch}}));
      });
}

Reply cancel_sync(const Broker& broker, const definitions::Queue& queue) {
  if (!queue.settings.mirroring.manual_sync) {
    return success("Nothing to stop: without ha-sync-mode manual, mirrors catch up by themselves");
  }
  broker.shard.instruct(queue.record.id, {Instruction::Kind::cancel_sync});
  return success();
}

Reply quorum_status(const Broker& broker, const definitions::Queue& queue) {
  if (queue.record.type != QueueType::quorum) {
    return Refusal{Failure::unavailable, "Cannot get quorum status of a classic queue"};
  }
  const Whereabouts where = whereabouts_of(queue, broker.view);
  json::array rows;
  for (const std::string& node : where.members) {
    const bool leads = contains(where.primary, node);
    const char* const otherwise = contains(where.online, node) ? "follower" : "noproc";
    rows.emplace_back(json::object{{"Node Name", node},
                                   {"Raft State", leads ? "leader" : otherwise},
                                   {"In Sync", where.is_in_sync_on(node)},
                                   {"Term", raw(where.epoch)}});
  }
  return json::serialize(rows);
}

Reply check_critical(const Broker& broker, bool for_quorum) {
  constexpr std::size_t named_max = 20;
  const std::string self = node_name(broker.node, broker.view);
  std::vector<std::string> critical;
  for_each_queue(broker, [&](const definitions::QueueRecord& queue, const Whereabouts& where) {
    if (where.wanted_copies < 2 || (queue.type == QueueType::quorum) != for_quorum) return;
    if (where.depends_on(self)) critical.push_back(described(queue));
  });
  const std::string_view loss = for_quorum ? "their quorum" : "their last copy in sync";
  if (critical.empty())
    return success(fmt::format("No queues would lose {} without {}", loss, self));
  const std::size_t count = critical.size();
  std::sort(critical.begin(), critical.end());
  critical.resize(std::min(count, named_max));
  return Refusal{Failure::unavailable,
                 fmt::format("{} queues would lose {} if {} stopped: {}{}", count, loss, self,
                             config::joined(critical, ", "), count > named_max ? ", ..." : "")};
}

Reply drain_progress(const Broker& broker) {
  const std::string self = node_name(broker.node, broker.view);
  std::size_t movable = 0;
  std::size_t staying = 0;
  for_each_queue(broker, [&](const auto& /*queue*/, const Whereabouts& where) {
    if (contains(where.primary, self)) ++(where.heirs.empty() ? staying : movable);
  });
  json::object progress{{"done", movable == 0 && broker.view.is_drained(broker.node)},
                        {"remains", movable}};
  if (staying > 0) {
    progress["message"] =
        fmt::format("{} queues stay on {}: they have no mirror to move to", staying, self);
  }
  return json::serialize(progress);
}

Reply rebalance(const Broker& broker, const Request& request) {
  const std::string type = request.find("type").value_or("all");
  if (!lists("all classic quorum", type)) {
    return Refusal{Failure::usage, "the type must be all, classic or quorum"};
  }
  const auto vhosts = definitions::Pattern::compile(request["vhost-pattern"]);
  const auto names = definitions::Pattern::compile(request["queue-pattern"]);
  if (!vhosts || !names)
    return Refusal{Failure::bad_data, (vhosts ? names : vhosts).error().message};

  std::map<std::string, NodeId> ids;
  for (const controller::Member& member : broker.view.members()) ids[member.name] = member.id;
  std::vector<Leadership> chosen;
  std::map<std::pair<std::string, bool>, std::size_t> loads;
  for_each_queue(broker, [&](const definitions::QueueRecord& queue, const Whereabouts& where) {
    if (where.wanted_copies < 2 || where.primary.empty()) return;
    if (type != "all" && type != name_of(queue.type)) return;
    if (!vhosts->found_in(queue.vhost) || !names->found_in(queue.name)) return;
    chosen.push_back({queue.id, ids[where.primary.front()], where.heirs});
    ++loads[{where.primary.front(), queue.type == QueueType::quorum}];
  });
  const auto moves = even_out(chosen);
  for (const auto& [queue, to] : moves) broker.shard.instruct(queue, {Instruction::Kind::move, to});

  json::array rows;
  for (const auto& [node, id] : ids) {
    rows.emplace_back(json::object{{"Node name", node},
                                   {"Number of quorum queues", loads[{node, true}]},
                                   {"Number of replicated classic queues", loads[{node, false}]}});
  }
  return json::serialize(
      json::object{{"done", moves.empty()}, {"remains", moves.size()}, {"rows", std::move(rows)}});
}

}  // namespace

void carry_out_on_replicas(const Broker& broker, const std::shared_ptr<Call>& call) {
  const Request& request = call->request;
  if (request.op == Op::rebalance) return call->answer(rebalance(broker, request));
  if (request.op == Op::drain_progress) return call->answer(drain_progress(broker));
  if (request.op == Op::check_quorum_critical || request.op == Op::check_mirror_sync_critical) {
    return call->answer(check_critical(broker, request.op == Op::check_quorum_critical));
  }
  const definitions::Queue* queue =
      broker.registry.catalog().queue(request["vhost"], request["queue"]);
  if (queue == nullptr) {
    return call->answer(
        Refusal{Failure::bad_data, definitions::no_queue(request["vhost"], request["queue"]).text});
  }
  if (request.op == Op::sync_queue) return sync_queue(broker, call, *queue);
  call->answer(request.op == Op::quorum_status ? quorum_status(broker, *queue)
                                               : cancel_sync(broker, *queue));
}

}  // namespace warren::admin
