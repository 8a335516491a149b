#include "admin/health.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/text.h"

namespace warren::admin {
namespace {

Reply verdict_with(bool result, std::string message) {
  return json::serialize(json::object{{"result", result}, {"value", std::move(message)}});
}

std::string alarms_text(const json::array& alarms) {
  std::vector<std::string> parts;
  for (const json::value& alarm : alarms) parts.push_back(alarm_text(alarm));
  return config::joined(parts, "; ");
}

Reply alarms_reply(std::string_view node, const json::array& alarms, const std::string& all_clear) {
  json::array local;
  json::array global;
  for (const json::value& alarm : alarms) {
    (alarm.at("node").as_string() == node ? local : global).emplace_back(alarm_text(alarm));
  }
  return json::serialize(json::object{{"result", "ok"},
                                      {"node", node},
                                      {"alarms", alarms},
                                      {"local", local},
                                      {"global", global},
                                      {"value", alarms.empty() ? all_clear : alarms_text(alarms)}});
}

Reply check_listener(const json::array& listeners, const Request& request, std::string_view key) {
  const std::string wanted = protocol_named(request[key]);
  std::vector<std::string> found;
  for (const json::value& listener : listeners) {
    const json::value& value = listener.at(key);
    found.push_back(value.is_string() ? std::string(value.get_string()) : json::serialize(value));
    if (found.back() != wanted) continue;
    return success(
        fmt::format("A listener for {} {} is running on node {}.", key, wanted, request.node));
  }
  return Refusal{Failure::unavailable,
                 fmt::format("No listener for {} {} is active on node {}. Found: {}", key, wanted,
                             request.node, config::joined(found, ", "))};
}

}  // namespace

std::string protocol_named(const std::string& name) {
  if (lists("amqp091 amqp-091 amqp0-9-1 amqp0_9_1", name)) return "amqp";
  if (lists("prometheus http_prometheus", name)) return "http/prometheus";
  if (lists("management management_ui http_api", name)) return "http";
  return name == "amqps" ? "amqp/ssl" : name;
}

json::array listeners_of(const config::Settings& settings, const NodeReport& report) {
  json::array listeners;
  const auto add = [&](const runtime::ListenAddress& address, std::string_view protocol) {
    listeners.emplace_back(json::object{{"node", settings.node.full},
                                        {"interface", address.host.empty() ? "[::]" : address.host},
                                        {"port", address.port},
                                        {"protocol", protocol}});
  };
  add(settings.peer_listener, "clustering");
  if (report.phase == Phase::serving && !report.overview.is_drained) {
    for (const auto& [name, address] : settings.amqp_listeners) add(address, "amqp");
    for (const auto& [name, address] : settings.tls_listeners) add(address, "amqp/ssl");
  }
  for (const WebListener& web : report.web_listeners) add(web.address, web.protocol);
  return listeners;
}

json::array alarms_of(const config::Settings& settings, const NodeReport& report, bool only_own) {
  std::map<std::string, oversight::Alarms> by_node;
  if (!only_own) by_node = report.overview.alarms;
  by_node[settings.node.full] = report.resources.alarms();
  json::array alarms;
  for (const auto& [node, raised] : by_node) {
    for (const auto& [resource, is_raised] :
         {std::pair("memory", raised.memory), std::pair("disk", raised.disk)}) {
      if (!is_raised) continue;
      alarms.emplace_back(
          json::object{{"type", "resource_limit"}, {"resource", resource}, {"node", node}});
    }
  }
  return alarms;
}

std::string alarm_text(const json::value& alarm) {
  return fmt::format("{} alarm on node {}",
                     alarm.at("resource") == "memory" ? "Memory" : "Free disk space",
                     std::string_view(alarm.at("node").as_string()));
}

void add_resources(json::object& status, const Resources& resources) {
  status["total_memory"] = resources.total_memory_bytes;
  status["memory"] = json::object{{"total", json::object{{"rss", resources.memory_bytes}}}};
  status["vm_memory_high_watermark_limit"] = resources.memory_bytes_max;
  status["disk_free"] = nullptr;
  if (resources.free_disk_bytes) status["disk_free"] = *resources.free_disk_bytes;
  status["disk_free_limit"] = resources.free_disk_bytes_min;
}

Reply check_health(const Request& request, const config::Settings& settings,
                   const NodeReport& report) {
  const std::string& node = settings.node.full;
  const bool serves = report.phase == Phase::serving || report.phase == Phase::witnessing;
  const std::string state =
      serves ? fmt::format("RabbitMQ on node {} is fully booted and running", node)
             : fmt::format("RabbitMQ on node {} is not running: {}", node, report.explanation);
  const bool is_booting = report.phase == Phase::starting;
  if (request.op == Op::is_running) return verdict_with(serves, state);
  if (request.op == Op::is_booting) return verdict_with(is_booting, state);
  if (request.op == Op::server_version) {
    return json::serialize(json::object{{"value", session::rabbitmq_version}});
  }
  if (!serves) return Refusal{Failure::unavailable, state};

  const json::array listeners = listeners_of(settings, report);
  const bool only_own = request.op == Op::check_local_alarms;
  const json::array alarms = alarms_of(settings, report, only_own);
  const std::string all_clear =
      fmt::format("Node {} reported no {}alarms", node, only_own ? "local " : "");
  switch (request.op) {
    case Op::alarms:
      return alarms_reply(node, alarms, all_clear);
    case Op::check_alarms:
    case Op::check_local_alarms:
      if (alarms.empty()) return success(all_clear);
      return Refusal{Failure::unavailable, alarms_text(alarms)};
    case Op::listeners:
    case Op::check_port_connectivity:
      return json::serialize(
          json::object{{"result", "ok"}, {"node", node}, {"listeners", listeners}});
    case Op::check_port_listener:
      return check_listener(listeners, request, "port");
    case Op::check_protocol_listener:
      return check_listener(listeners, request, "protocol");
    default:
      return success(state);
  }
}

}  // namespace warren::admin
