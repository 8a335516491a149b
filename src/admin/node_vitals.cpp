#include "admin/node_vitals.h"

#include <unistd.h>

#include "admin/health.h"
#include "config/machine.h"

namespace warren::admin {
namespace {

json::array contexts_of(const config::Settings& settings, const NodeReport& report) {
  json::array contexts;
  for (const WebListener& web : report.web_listeners) {
    const bool is_prometheus = web.protocol.ends_with("/prometheus");
    const std::string& prefix = settings.web.management.path;
    contexts.emplace_back(
        json::object{{"node", settings.node.full},
                     {"description", is_prometheus ? "RabbitMQ Prometheus" : "RabbitMQ Management"},
                     {"path", is_prometheus || prefix.empty() ? "/" : prefix},
                     {"port", std::to_string(web.address.port)}});
  }
  return contexts;
}

json::array http_listener_rows(const config::Settings& settings, const NodeReport& report) {
  json::array rows = listeners_of(settings, report);
  for (json::value& row : rows) {
    json::object& listener = row.as_object();
    const json::string address = listener.at("interface").as_string();
    listener.erase("interface");
    listener["ip_address"] = address == "[::]" ? "::" : address;
  }
  return rows;
}

json::array mechanisms_of(const config::Settings& settings) {
  json::array rows;
  for (const std::string& name : settings.sessions.mechanisms) {
    rows.emplace_back(
        json::object{{"name", name}, {"description", "SASL " + name}, {"enabled", true}});
  }
  return rows;
}

}  // namespace

json::object vitals_of(const config::Settings& settings, const NodeReport& report) {
  const Resources& resources = report.resources;
  json::array log_files;
  if (!settings.logs.path.value_or("").empty()) log_files.emplace_back(*settings.logs.path);
  json::object vitals{{"os_pid", std::to_string(::getpid())},
                      {"uptime", report.uptime / 1ms},
                      {"processors", config::usable_cores()},
                      {"shards", settings.shard_count},
                      {"rabbitmq_version", session::rabbitmq_version},
                      {"warren_version", WARREN_VERSION},
                      {"mem_used", resources.memory_bytes},
                      {"mem_limit", resources.memory_bytes_max},
                      {"mem_alarm", resources.alarms().memory},
                      {"mem_calculation_strategy", "rss"},
                      {"disk_free_limit", resources.free_disk_bytes_min},
                      {"disk_free_alarm", resources.alarms().disk},
                      {"fd_used", config::open_descriptor_count()},
                      {"fd_total", config::descriptor_count_max()},
                      {"sockets_total", config::descriptor_count_max()},
                      {"partitions", json::array()},
                      {"rates_mode", "basic"},
                      {"db_dir", settings.data_folder},
                      {"config_files", json_strings(settings.config_files)},
                      {"log_files", std::move(log_files)},
                      {"auth_mechanisms", mechanisms_of(settings)},
                      {"contexts", contexts_of(settings, report)},
                      {"listeners", http_listener_rows(settings, report)}};
  if (resources.free_disk_bytes) vitals["disk_free"] = *resources.free_disk_bytes;
  return vitals;
}

}  // namespace warren::admin
