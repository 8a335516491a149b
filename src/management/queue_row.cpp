#include "management/queue_row.h"

#include <algorithm>

#include "base/contains.h"

namespace warren::management {
namespace {

json::value name_or_null(const std::string& name) {
  return name.empty() ? json::value() : json::value(name);
}

// A copy that the primary knows nothing of is taken to lack everything.
json::object replica_row(const QueueFacts& queue, const std::string& node) {
  const admin::Whereabouts& where = queue.where;
  const bool in_sync = where.is_in_sync_on(node);
  const std::uint64_t messages = queue.report ? queue.report->figures.messages() : 0;
  const auto known = queue.missing.find(node);
  std::uint64_t missing = 0;
  double progress = 1;
  if (!in_sync) {
    missing = known != queue.missing.end() ? known->second : messages;
    progress = messages == 0 ? 0 : 1 - static_cast<double>(missing) / static_cast<double>(messages);
  }
  return {{"node", node},
          {"role", node == queue.node ? "primary" : "mirror"},
          {"running", contains(where.online, node)},
          {"in_sync", in_sync},
          {"missing_messages", missing},
          {"progress", progress}};
}

void add_copies(json::object& row, const QueueFacts& queue) {
  const admin::Whereabouts& where = queue.where;
  if (queue.record.type == definitions::QueueType::quorum) {
    row["leader"] = where.primary.empty() ? json::value() : json::value(queue.node);
    row["members"] = admin::json_strings(where.members);
    row["online"] = admin::json_strings(where.online);
  } else if (queue.is_mirrored) {
    row["slave_nodes"] = admin::json_strings(where.mirrors);
    row["synchronised_slave_nodes"] = admin::json_strings(where.mirrors_in_sync);
  }
  row["in_sync_copies"] = where.in_sync_copies();
  row["wanted_copies"] = where.wanted_copies;
  json::array replicas;
  if (contains(where.members, queue.node)) replicas.emplace_back(replica_row(queue, queue.node));
  for (const std::string& node : where.members) {
    if (node != queue.node) replicas.emplace_back(replica_row(queue, node));
  }
  row["replicas"] = std::move(replicas);
}

void add_figures(json::object& row, const oversight::QueueReport& report,
                 const metering::Windows& windows) {
  const queue::Figures& figures = report.figures;
  add_lengths(row, report.readings.lengths, windows.lengths);
  row["consumers"] = figures.consumers;
  row["memory"] = figures.memory_bytes;
  row["messages_persistent"] = figures.persistent;
  row["messages_ram"] = figures.in_memory;
  row["message_bytes"] = figures.body_bytes();
  row["message_bytes_ready"] = figures.ready_body_bytes;
  row["message_bytes_unacknowledged"] = figures.unacked_body_bytes;
  row["message_bytes_ram"] = figures.in_memory_body_bytes;
  row["message_bytes_persistent"] = figures.persistent_body_bytes();
  if (report.readings.traffic.empty()) return;
  row["message_stats"] =
      message_stats(report.readings.traffic, windows.traffic, /*is_of_queue=*/true);
}

}  // namespace

json::object queue_row(const QueueFacts& queue, const QueueRowOptions& options) {
  constexpr std::size_t fields_max = 36;
  const definitions::QueueRecord& record = queue.record;
  json::object row(fields_max);
  row["name"] = record.name;
  row["vhost"] = record.vhost;
  row["type"] = name_of(record.type);
  row["durable"] = record.durable;
  row["auto_delete"] = record.auto_delete;
  row["exclusive"] = record.owner.has_value();
  row["arguments"] = admin::json_of(record.arguments);
  row["node"] = queue.node;
  row["state"] = queue.state;
  row["policy"] = name_or_null(queue.policy);
  row["operator_policy"] = name_or_null(queue.operator_policy);
  row["effective_policy_definition"] = admin::json_of(queue.effective_policy);
  add_copies(row, queue);
  if (!queue.report) return row;
  if (options.with_stats) add_figures(row, *queue.report, options.windows);
  if (options.with_totals) {
    // The meters are set at the end of the queue's turn, so these may be a little newer.
    row["messages"] = queue.report->figures.messages();
    row["messages_ready"] = queue.report->figures.ready;
    row["messages_unacknowledged"] = queue.report->figures.unacked;
  }
  return row;
}

}  // namespace warren::management
