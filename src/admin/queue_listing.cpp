#include "admin/queue_listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "admin/json.h"
#include "admin/pids.h"
#include "admin/whereabouts.h"
#include "oversight/inquiries.h"
#include "replication/placement_rules.h"
#include "shard/shard.h"

namespace warren::admin {
namespace {

struct Subject {
  const definitions::QueueRecord& record;
  const definitions::QueueSettings& settings;
  Whereabouts where;
  const Broker& broker;

  // Shaped like an Erlang pid, out of which scripts cut the node's name.
  std::string pid_on(const std::string& node) const {
    return fmt::format("<{}.1.{}.0>", node, raw(record.id) % 1'000'000);
  }
  json::object effective_definition() const {
    const definitions::Catalog& catalog = broker.registry.catalog();
    return json_of(definitions::effective_definition(
        catalog.policy(record.vhost, settings.policy, false),
        catalog.policy(record.vhost, settings.operator_policy, true)));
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
    {"in_sync_copies", [](const Subject& queue) { return Cell(queue.where.in_sync_copies()); }},
    {"wanted_copies", [](const Subject& queue) { return Cell(queue.where.wanted_copies); }},
    {"owner_pid",
     [](const Subject& queue) {
       return text_cell(queue.record.owner ? pid_of(*queue.record.owner, queue.broker.view) : "");
     }},
    {"effective_policy_definition",
     [](const Subject& queue) { return Cell(queue.effective_definition()); }},
    {"message_bytes", nullptr,
     [](const queue::Answer& count) { return count.ready_body_bytes + count.unacked_body_bytes; }},
    {"message_bytes_ready", nullptr,
     [](const queue::Answer& count) { return count.ready_body_bytes; }},
    {"message_bytes_unacknowledged", nullptr,
     [](const queue::Answer& count) { return count.unacked_body_bytes; }},
    {"messages", nullptr, [](const queue::Answer& count) { return count.ready + count.unacked; }},
    {"messages_ready", nullptr, [](const queue::Answer& count) { return count.ready; }},
    {"messages_unacknowledged", nullptr, [](const queue::Answer& count) { return count.unacked; }},
    {"memory", nullptr, [](const queue::Answer& count) { return count.memory_bytes; }},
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
      if (name == "memory" && question_ == queue::Question::count)
        question_ = queue::Question::weigh;
      if (name.starts_with("message_bytes")) question_ = queue::Question::measure;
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

  queue::Question question() const { return question_; }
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
  queue::Question question_ = queue::Question::count;
  json::array rows_;  // Null for a queue that was deleted meanwhile.
  std::size_t unanswered_ = 0;
};

struct Unasked {
  std::vector<QueueId> ids;
  std::vector<std::size_t> rows;
};

// Fills in a listing's counts, and answers the call with the last.
struct CountAsker {
  // The queue answers once it has caught up, or has a new primary.
  void ask_queue(QueueId id, std::size_t row) const {
    shard.gateway().ask(id, listing->question(),
                        [*this, row](const queue::Answer& answer) { complete(row, answer); });
  }

  // The shard answers for those of its queues that are at rest.
  void ask_shard(io::Address address, Unasked unasked) const {
    const oversight::AskCounts question{unasked.ids};
    auto take = [*this, asked = std::move(unasked)](const oversight::Replies& replies) {
      oversight::Counts counts;
      replies.for_each<oversight::Counts>([&](NodeId /*node*/, auto& part) { counts.swap(part); });
      counts.resize(asked.ids.size());
      for (std::size_t i = 0; i < counts.size(); ++i) {
        if (const auto& count = counts[i]) {
          complete(asked.rows[i],
                   {queue::Outcome::ok, count->ready, count->unacked, count->consumers});
        } else {
          ask_queue(asked.ids[i], asked.rows[i]);
        }
      }
    };
    shard.inquiries().ask_each({{address, question}}, shard_patience, std::move(take));
  }

  void complete(std::size_t row, const queue::Answer& answer) const {
    listing->complete(row, answer);
    if (listing->is_complete()) call->answer(listing->reply());
  }

  static constexpr Duration shard_patience = 1s;

  shard::Shard& shard;
  std::shared_ptr<Call> call;
  std::shared_ptr<QueueListing> listing;
};

}  // namespace

void list_queues(const Broker& broker, const std::shared_ptr<Call>& call) {
  const Request& request = call->request;
  const auto listing = std::make_shared<QueueListing>();
  const auto chosen = listing->choose_columns(
      request.rest.empty() ? words_of(command_of(Op::list_queues).columns) : request.rest);
  if (!chosen) return call->answer(chosen.error());

  const CountAsker asker{broker.shard, call, listing};
  std::map<io::Address, Unasked> by_shard;
  for (const definitions::Queue* listed : broker.registry.catalog().queues(request["vhost"])) {
    const definitions::QueueRecord& record = listed->record;
    const auto row =
        listing->add({record, listed->settings, whereabouts_of(*listed, broker.view), broker});
    if (!row) continue;
    const controller::Placement& placement =
        broker.view.placement(record.id, record.first_placement);
    if (listing->question() == queue::Question::count &&
        replication::is_led(placement, broker.view)) {
      Unasked& unasked = by_shard[broker.view.home(placement.primary.node, record.id)];
      unasked.ids.push_back(record.id);
      unasked.rows.push_back(*row);
    } else {
      asker.ask_queue(record.id, *row);
    }
  }
  for (auto& [shard, unasked] : by_shard) asker.ask_shard(shard, std::move(unasked));
  if (listing->is_complete()) return call->answer(listing->reply());
  call->partial_reply = [listing] { return listing->reply(); };
}

}  // namespace warren::admin
