#include "admin/queue_listing.h"

#include <fmt/core.h>

#include <algorithm>

#include "admin/json.h"
#include "replication/placement_rules.h"

namespace warren::admin {
namespace {

// Where a queue lives, by node names.
struct Whereabouts {
  std::string_view state;
  std::vector<std::string> primary;  // None while it is down or failing over.
  std::vector<std::string> mirrors;
  std::vector<std::string> mirrors_in_sync;
  std::vector<std::string> members;  // With those that are down.
  std::vector<std::string> online;
  std::size_t wanted_copies = 0;
};

Whereabouts whereabouts_of(const definitions::Queue& queue, const replication::ClusterView& view) {
  const QueueId id = queue.record.id;
  const replication::LogTerms terms = replication::terms_of(queue.record, queue.settings);
  const replication::Placement& placement = view.placement(id, queue.record.first_placement);
  const bool led = replication::is_led(placement, view);

  std::vector<NodeId> holders{placement.primary.node};
  std::vector<NodeId> running;
  for (const replication::Replica& replica : placement.in_sync) {
    if (replica.node != placement.primary.node) holders.push_back(replica.node);
    if (view.is_running(replica)) running.push_back(replica.node);
  }
  const auto wanted = replication::wanted_nodes(id, terms.mirroring, holders, view);
  const auto has = [](const std::vector<NodeId>& nodes, NodeId node) {
    return std::find(nodes.begin(), nodes.end(), node) != nodes.end();
  };

  Whereabouts where{.state = led ? "running" : "failing_over",
                    .wanted_copies = replication::wanted_copies(terms.mirroring, view)};
  if (!led && replication::is_down(terms.durable, placement, view)) where.state = "down";
  for (const replication::Member& member : view.members()) {
    if (!has(holders, member.id) && !has(wanted, member.id)) continue;
    where.members.push_back(member.name);
    if (!view.is_up(member.id)) continue;
    where.online.push_back(member.name);
    if (led && member.id == placement.primary.node) {
      where.primary.push_back(member.name);
      continue;
    }
    where.mirrors.push_back(member.name);
    if (has(running, member.id)) where.mirrors_in_sync.push_back(member.name);
  }
  return where;
}

struct Subject {
  const definitions::QueueRecord& record;
  const definitions::QueueSettings& settings;
  Whereabouts where;

  // Shaped like an Erlang pid, out of which scripts cut the node's name.
  std::string pid_on(const std::string& node) const {
    return fmt::format("<{}.1.{}.0>", node, raw(record.id) % 1'000'000);
  }
  json::value pids_on(std::vector<std::string> nodes) const {
    if (where.wanted_copies <= 1 && nodes.empty() &&
        settings.mirroring == definitions::Mirroring{}) {
      return "";
    }
    for (std::string& node : nodes) node = pid_on(node);
    return json_strings(nodes);
  }
};

struct QueueColumn {
  std::string_view names;
  json::value (*of_queue)(const Subject&) = nullptr;
  std::uint64_t (*of_answer)(const queue::Answer&) = nullptr;
};

using Cell = json::value;

Cell text_cell(std::string_view text) {
  return json::string(text);
}

constexpr QueueColumn queue_columns[] = {
    {"name", [](const Subject& queue) { return text_cell(queue.record.name); }},
    {"durable", [](const Subject& queue) { return Cell(queue.record.durable); }},
    {"auto_delete", [](const Subject& queue) { return Cell(queue.record.auto_delete); }},
    {"exclusive", [](const Subject& queue) { return Cell(queue.record.owner.has_value()); }},
    {"arguments", [](const Subject& queue) { return Cell(typed_json_of(queue.record.arguments)); }},
    {"type", [](const Subject& queue) { return text_cell(name_of(queue.record.type)); }},
    {"policy", [](const Subject& queue) { return text_cell(queue.settings.policy); }},
    {"operator_policy",
     [](const Subject& queue) { return text_cell(queue.settings.operator_policy); }},
    {"state", [](const Subject& queue) { return text_cell(queue.where.state); }},
    {"pid",
     [](const Subject& queue) {
       return text_cell(queue.where.primary.empty() ? "" : queue.pid_on(queue.where.primary[0]));
     }},
    {"leader",
     [](const Subject& queue) {
       return text_cell(queue.where.primary.empty() ? "" : queue.where.primary[0]);
     }},
    {"slave_pids mirror_pids",
     [](const Subject& queue) { return queue.pids_on(queue.where.mirrors); }},
    {"synchronised_slave_pids synchronised_mirror_pids",
     [](const Subject& queue) { return queue.pids_on(queue.where.mirrors_in_sync); }},
    {"members", [](const Subject& queue) { return Cell(json_strings(queue.where.members)); }},
    {"online", [](const Subject& queue) { return Cell(json_strings(queue.where.online)); }},
    {"in_sync_copies",
     [](const Subject& queue) {
       return Cell(queue.where.primary.size() + queue.where.mirrors_in_sync.size());
     }},
    {"wanted_copies", [](const Subject& queue) { return Cell(queue.where.wanted_copies); }},
    {"messages", nullptr, [](const queue::Answer& count) { return count.ready + count.unacked; }},
    {"messages_ready", nullptr, [](const queue::Answer& count) { return count.ready; }},
    {"messages_unacknowledged", nullptr, [](const queue::Answer& count) { return count.unacked; }},
    {"consumers", nullptr, [](const queue::Answer& count) { return count.consumers; }},
};

class QueueListing {
 public:
  Result<void, Refusal> choose_columns(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      const auto* column =
          std::find_if(std::begin(queue_columns), std::end(queue_columns),
                       [&](const QueueColumn& known) { return lists(known.names, name); });
      if (column == std::end(queue_columns)) {
        return Refusal{Failure::usage, fmt::format("queues have no column '{}'", name)};
      }
      columns_.emplace_back(name, column);
      wants_counts_ |= column->of_answer != nullptr;
    }
    return {};
  }

  // Returns the row's number if the queue has to be asked for its counts.
  std::optional<std::size_t> add(const Subject& queue) {
    json::object& row = rows_.emplace_back(json::object()).get_object();
    for (const auto& [name, column] : columns_) {
      row[name] = column->of_queue != nullptr ? column->of_queue(queue) : text_cell("");
    }
    const bool must_ask = wants_counts_ && queue.where.state != "down";
    row["state"] = must_ask ? "unresponsive" : queue.where.state;
    if (!must_ask) return std::nullopt;
    ++unanswered_;
    return rows_.size() - 1;
  }

  void complete(std::size_t number, const queue::Answer& answer) {
    --unanswered_;
    if (answer.outcome == queue::Outcome::deleted) return rows_[number].emplace_null();
    json::object& row = rows_[number].get_object();
    row["state"] = answer.outcome == queue::Outcome::ok ? "running" : "down";
    if (answer.outcome != queue::Outcome::ok) return;
    for (const auto& [name, column] : columns_) {
      if (column->of_answer != nullptr) row[name] = column->of_answer(answer);
    }
  }

  bool is_complete() const { return unanswered_ == 0; }

  Reply reply() const {
    std::string text = "[";
    for (const json::value& row : rows_) {
      if (row.is_null()) continue;
      if (text.size() > 1) text += ',';
      text += json::serialize(row);
    }
    return text += ']';
  }

 private:
  std::vector<std::pair<std::string, const QueueColumn*>> columns_;
  bool wants_counts_ = false;
  json::array rows_;  // Null for a queue that was deleted meanwhile.
  std::size_t unanswered_ = 0;
};

}  // namespace

void list_queues(const Broker& broker, const std::shared_ptr<Call>& call) {
  const Request& request = call->request;
  const auto listing = std::make_shared<QueueListing>();
  const auto chosen = listing->choose_columns(
      request.rest.empty() ? words_of(command_of(Op::list_queues).columns) : request.rest);
  if (!chosen) return call->answer(chosen.error());

  for (const definitions::Queue* listed : broker.registry.catalog().queues(request["vhost"])) {
    const auto row =
        listing->add({listed->record, listed->settings, whereabouts_of(*listed, broker.view)});
    if (!row) continue;
    broker.gateway.ask(listed->record.id, queue::Question::count,
                       [call, listing, number = *row](const queue::Answer& answer) {
                         listing->complete(number, answer);
                         if (listing->is_complete()) call->answer(listing->reply());
                       });
  }
  if (listing->is_complete()) return call->answer(listing->reply());
  call->partial_reply = [listing] { return listing->reply(); };
}

}  // namespace warren::admin
