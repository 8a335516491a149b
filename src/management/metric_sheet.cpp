#include "management/metric_sheet.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "admin/commands.h"

namespace warren::management {
namespace {

using metering::Churn;
using metering::Traffic;

constexpr std::string_view node_families =
    "connection_churn_metrics node_coarse_metrics node_metrics";
constexpr std::string_view queue_families =
    "queue_coarse_metrics queue_consumer_count queue_metrics channel_queue_exchange_metrics "
    "queue_replica_metrics";
constexpr std::string_view client_families =
    "channel_metrics channel_exchange_metrics channel_queue_metrics connection_coarse_metrics "
    "connection_metrics";
// A scrape that was set up for RabbitMQ may name these. They are empty.
constexpr std::string_view foreign_families =
    "auth_attempt_metrics auth_attempt_detailed_metrics channel_process_metrics exchange_bindings "
    "exchange_names node_persister_metrics ra_metrics vhost_status";

struct TrafficSeries {
  Traffic key;
  std::string_view of_channels;
  std::string_view global;
  std::string_view help;
};

// clang-format off
constexpr TrafficSeries traffic_series[] = {
    {Traffic::publish, "rabbitmq_channel_messages_published_total",
     "rabbitmq_global_messages_received_total", "Messages that clients have published"},
    {Traffic::confirm, "rabbitmq_channel_messages_confirmed_total",
     "rabbitmq_global_messages_confirmed_total", "Messages confirmed to their publishers"},
    {Traffic::return_unroutable, "rabbitmq_channel_messages_unroutable_returned_total",
     "rabbitmq_global_messages_unroutable_returned_total", "Messages with no queue, returned"},
    {Traffic::drop_unroutable, "rabbitmq_channel_messages_unroutable_dropped_total",
     "rabbitmq_global_messages_unroutable_dropped_total", "Messages with no queue, dropped"},
    {Traffic::deliver, "rabbitmq_channel_messages_delivered_ack_total",
     "rabbitmq_global_messages_delivered_consume_manual_ack_total", "Deliveries to consumers that ack"},
    {Traffic::deliver_no_ack, "rabbitmq_channel_messages_delivered_total",
     "rabbitmq_global_messages_delivered_consume_auto_ack_total", "Deliveries to no-ack consumers"},
    {Traffic::get, "rabbitmq_channel_get_ack_total",
     "rabbitmq_global_messages_delivered_get_manual_ack_total", "Messages got, to be acked"},
    {Traffic::get_no_ack, "rabbitmq_channel_get_total",
     "rabbitmq_global_messages_delivered_get_auto_ack_total", "Messages got with no-ack"},
    {Traffic::get_empty, "rabbitmq_channel_get_empty_total",
     "rabbitmq_global_messages_get_empty_total", "Gets that found no message"},
    {Traffic::redeliver, "rabbitmq_channel_messages_redelivered_total",
     "rabbitmq_global_messages_redelivered_total", "Deliveries marked as redelivered"},
    {Traffic::ack, "rabbitmq_channel_messages_acked_total",
     "rabbitmq_global_messages_acknowledged_total", "Messages that clients have acked"},
};

constexpr std::tuple<Churn, std::string_view, std::string_view> churn_series[] = {
    {Churn::connection_created, "rabbitmq_connections_opened_total", "Connections opened"},
    {Churn::connection_closed, "rabbitmq_connections_closed_total", "Connections closed or lost"},
    {Churn::channel_created, "rabbitmq_channels_opened_total", "Channels opened"},
    {Churn::channel_closed, "rabbitmq_channels_closed_total", "Channels closed"},
    {Churn::queue_declared, "rabbitmq_queues_declared_total", "Declares that were not passive"},
    {Churn::queue_created, "rabbitmq_queues_created_total", "Queues created"},
    {Churn::queue_deleted, "rabbitmq_queues_deleted_total", "Queues deleted"},
};

struct VitalSeries {
  std::string_view field;
  std::string_view family;
  std::string_view name;
  std::string_view help;
};

constexpr VitalSeries vital_series[] = {
    {"fd_used", "node_coarse_metrics", "rabbitmq_process_open_fds", "Open file descriptors"},
    {"fd_total", "node_metrics", "rabbitmq_process_max_fds", "The limit on file descriptors"},
    {"sockets_total", "node_metrics", "rabbitmq_process_max_tcp_sockets", "The limit on sockets"},
    {"mem_used", "node_coarse_metrics", "rabbitmq_process_resident_memory_bytes", "Memory in use"},
    {"mem_limit", "node_metrics", "rabbitmq_resident_memory_limit_bytes", "The memory watermark"},
    {"disk_free", "node_coarse_metrics", "rabbitmq_disk_space_available_bytes", "Free disk space"},
    {"disk_free_limit", "node_metrics", "rabbitmq_disk_space_available_limit_bytes",
     "The free disk space below which publishers are blocked"},
};
// clang-format on

}  // namespace

bool MetricSheet::is_family(std::string_view name) {
  return admin::lists(node_families, name) || admin::lists(queue_families, name) ||
         admin::lists(client_families, name) || admin::lists(foreign_families, name);
}

bool MetricSheet::wants_queues() const {
  return !families_ ||
         std::any_of(families_->begin(), families_->end(),
                     [](const std::string& name) { return admin::lists(queue_families, name); });
}

bool MetricSheet::wants_clients() const {
  return !families_ ||
         std::any_of(families_->begin(), families_->end(),
                     [](const std::string& name) { return admin::lists(client_families, name); });
}

void MetricSheet::add(std::string_view family, std::string_view name, std::string_view help,
                      std::uint64_t value, std::string_view labels) {
  if (!families_) return out_.add(name, help, value, labels);
  if (wants(family))
    out_.add(std::string(name).insert(name.find('_'), "_detailed"), help, value, labels);
}

void MetricSheet::add_node(const config::Settings& settings, const admin::NodeReport& report,
                           const json::object& vitals) {
  out_.add("rabbitmq_identity_info", "The node and its cluster", 1,
           labels_of({{"rabbitmq_node", settings.node.full},
                      {"rabbitmq_cluster", report.overview.cluster_name},
                      {"rabbitmq_cluster_permanent_id",
                       fmt::format("{:016x}", raw(report.cluster.cluster))}}));
  out_.add("rabbitmq_build_info", "The versions that the node stands in for, and is", 1,
           labels_of({{"rabbitmq_version", session::rabbitmq_version},
                      {"prometheus_plugin_version", session::rabbitmq_version},
                      {"erlang_version", "none"},
                      {"warren_version", WARREN_VERSION}}));
  for (const VitalSeries& series : vital_series) {
    const json::value* value = vitals.if_contains(series.field);
    if (value != nullptr)
      add(series.family, series.name, series.help, value->to_number<std::uint64_t>());
  }
  add("node_metrics", "rabbitmq_erlang_uptime_seconds", "Time since the process started",
      report.uptime / 1s);
  add("", "rabbitmq_alarms_memory_used_watermark", "1 during a memory alarm",
      vitals.at("mem_alarm").as_bool());
  add("", "rabbitmq_alarms_free_disk_space_watermark", "1 during a disk alarm",
      vitals.at("disk_free_alarm").as_bool());
  add("", "warren_serving", "1 while the node has a lease and serves",
      report.phase == admin::Phase::serving);
  const auto& members = report.cluster.members;
  add("", "warren_cluster_nodes", "Members of the cluster", members.size());
  add("", "warren_cluster_nodes_down", "Members that are marked down",
      std::count_if(members.begin(), members.end(), [](const controller::Member& member) {
        return member.presence != controller::Presence::up;
      }));
}

void MetricSheet::add_totals(const oversight::Totals& totals, const oversight::Workload& workload) {
  const session::ClientCounts& clients = totals.clients;
  add("", "rabbitmq_connections", "Open connections", clients.connections);
  add("", "rabbitmq_channels", "Open channels", clients.channels);
  add("", "rabbitmq_consumers", "Consumers on this node's channels", clients.consumers);
  add("", "rabbitmq_queues", "Queues that this node leads", workload.queues);
  add("node_coarse_metrics", "rabbitmq_process_open_tcp_sockets", "Clients' sockets",
      clients.connections);
  for (const auto& [key, name, help] : churn_series)
    add("connection_churn_metrics", name, help, totals.churn[key].value);
  if (families_) return;

  const std::string amqp = labels_of({{"protocol", "amqp091"}});
  for (const TrafficSeries& series : traffic_series) {
    out_.add(series.global, series.help, totals.all.traffic[series.key].value, amqp);
  }
  out_.add("rabbitmq_global_messages_delivered_total", "Messages handed to clients in any way",
           metering::handed_out(totals.all.traffic).value, amqp);
  out_.add("rabbitmq_global_messages_received_confirm_total", "Messages published in confirm mode",
           workload.published_for_confirm, amqp);
  out_.add("rabbitmq_global_messages_routed_total", "Messages routed, once for each queue",
           workload.routed, amqp);
  out_.add("rabbitmq_global_publishers", "Open channels that have published", clients.publishers,
           amqp);
  out_.add("rabbitmq_global_consumers", "Consumers on this node's channels", clients.consumers,
           amqp);
  out_.add("warren_queues_under_replicated", "Queues with fewer copies in sync than they want",
           workload.under_replicated);
  out_.add_histogram("warren_commit_latency_seconds",
                     "From a batch's arrival at its queue until all in-sync copies have it safe",
                     workload.commits);
  out_.add_histogram("warren_disk_sync_latency_seconds",
                     "One write and sync of the write-ahead log", workload.disk_syncs);
}

void MetricSheet::add_failovers(const oversight::FailoverReport& failovers) {
  for (oversight::Cause cause{}; cause < oversight::Cause::end; cause = successor(cause)) {
    const auto found = failovers.taken_over.find(cause);
    add("", "warren_queue_failovers_total", "Queues whose primary has come to this node",
        found == failovers.taken_over.end() ? 0 : found->second,
        labels_of({{"cause", name_of(cause)}}));
  }
}

void MetricSheet::add_sums(const oversight::Totals& totals, const oversight::Workload& workload) {
  add_queues(workload, "");
  add_channels(totals.clients, totals.all.traffic, "");
  add_connections(totals.clients.channels, totals.all.octets, "");
}

void MetricSheet::add_queue(const QueueFacts& queue) {
  if (!queue.report) return;
  oversight::Workload own{.figures = queue.report->figures,
                          .in_sync_copies = queue.where.in_sync_copies(),
                          .wanted_copies = queue.where.wanted_copies,
                          .enqueued = queue.report->readings.traffic[Traffic::publish].value};
  for (const auto& [node, count] : queue.missing) own.uncopied += count;
  add_queues(own, labels_of({{"vhost", queue.record.vhost}, {"queue", queue.record.name}}));
}

void MetricSheet::add_connection(const session::ConnectionReport& client) {
  add_connections(client.channels.size(), client.octets,
                  labels_of({{"vhost", client.vhost},
                             {"channel", fmt::format("<{}.0>", client.id.connection)}}));
  for (const session::ChannelReport& channel : client.channels) {
    add_channels(
        channel.counts, channel.traffic,
        labels_of({{"vhost", client.vhost},
                   {"channel", fmt::format("<{}.{}>", client.id.connection, channel.number)}}));
  }
}

void MetricSheet::add_queues(const oversight::Workload& queues, std::string_view labels) {
  const queue::Figures& figures = queues.figures;
  std::string_view family = "queue_coarse_metrics";
  const auto put = [&](std::string_view name, std::string_view help, std::uint64_t value) {
    add(family, name, help, value, labels);
  };
  put("rabbitmq_queue_messages", "Ready and unacked messages", figures.messages());
  put("rabbitmq_queue_messages_ready", "Messages waiting for a consumer", figures.ready);
  put("rabbitmq_queue_messages_unacked", "Messages delivered and not yet acked", figures.unacked);
  family = wants("queue_metrics") ? "queue_metrics" : "queue_consumer_count";
  put("rabbitmq_queue_consumers", "Consumers of queues", figures.consumers);
  family = "queue_metrics";
  put("rabbitmq_queue_process_memory_bytes", "Memory of queues and their messages",
      figures.memory_bytes);
  put("rabbitmq_queue_messages_bytes", "Bodies of ready and unacked messages",
      figures.body_bytes());
  put("rabbitmq_queue_messages_ready_bytes", "Bodies of ready messages", figures.ready_body_bytes);
  put("rabbitmq_queue_messages_unacked_bytes", "Bodies of unacked messages",
      figures.unacked_body_bytes);
  put("rabbitmq_queue_messages_ram", "Messages in memory", figures.in_memory);
  put("rabbitmq_queue_messages_ram_bytes", "Bodies of messages in memory",
      figures.in_memory_body_bytes);
  put("rabbitmq_queue_messages_persistent", "Messages that outlast a restart", figures.persistent);
  family = "channel_queue_exchange_metrics";
  put("rabbitmq_queue_messages_published_total", "Messages that queues have taken in",
      queues.enqueued);
  family = "queue_replica_metrics";
  put("warren_queue_replicas_in_sync", "Running in-sync copies, with the primary",
      queues.in_sync_copies);
  put("warren_queue_replicas_wanted", "Copies that policies ask for", queues.wanted_copies);
  put("warren_queue_replica_lag_messages", "Messages that mirrors which are catching up still lack",
      queues.uncopied);
}

void MetricSheet::add_channels(const session::ClientCounts& counts,
                               const metering::Reading<Traffic>& traffic, std::string_view labels) {
  const auto put = [&](std::string_view name, std::string_view help, std::uint64_t value) {
    add("channel_metrics", name, help, value, labels);
  };
  put("rabbitmq_channel_consumers", "Consumers on channels", counts.consumers);
  put("rabbitmq_channel_messages_unacked", "Messages that clients hold", counts.unacked);
  put("rabbitmq_channel_messages_unconfirmed", "Publishes awaiting a confirm", counts.unconfirmed);
  put("rabbitmq_channel_messages_uncommitted", "Publishes in open transactions",
      counts.uncommitted);
  put("rabbitmq_channel_acks_uncommitted", "Acks in open transactions", counts.acks_uncommitted);
  for (const TrafficSeries& series : traffic_series) {
    const bool is_inbound = series.key == Traffic::publish || series.key >= Traffic::confirm;
    add(is_inbound ? "channel_exchange_metrics" : "channel_queue_metrics", series.of_channels,
        series.help, traffic[series.key].value, labels);
  }
}

void MetricSheet::add_connections(std::uint64_t channels,
                                  const metering::Reading<metering::Octets>& octets,
                                  std::string_view labels) {
  add("connection_metrics", "rabbitmq_connection_channels", "Channels of connections", channels,
      labels);
  add("connection_coarse_metrics", "rabbitmq_connection_incoming_bytes_total", "Bytes from clients",
      octets[metering::Octets::received].value, labels);
  add("connection_coarse_metrics", "rabbitmq_connection_outgoing_bytes_total", "Bytes to clients",
      octets[metering::Octets::sent].value, labels);
}

}  // namespace warren::management
