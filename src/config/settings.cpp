#include "config/settings.h"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "config/files.h"
#include "config/keys.h"
#include "config/machine.h"
#include "config/memory_plan.h"
#include "config/plugins.h"
#include "config/text.h"

namespace warren::config {
namespace {

// Variables that stand for a key of rabbitmq.conf.
constexpr std::pair<std::string_view, std::string_view> key_variables[] = {
    {"RABBITMQ_DEFAULT_USER", "default_user"},   {"RABBITMQ_DEFAULT_PASS", "default_pass"},
    {"RABBITMQ_DEFAULT_VHOST", "default_vhost"}, {"RABBITMQ_LOG_BASE", "log.dir"},
    {"WARREN_SHARDS", "warren.shards"},
};

// Without their prefix, "RABBITMQ_".
constexpr std::string_view variables_with_effect =
    "NODENAME USE_LONGNAME NODE_PORT NODE_IP_ADDRESS DIST_PORT CONFIG_FILE CONFIG_FILES "
    "ADVANCED_CONFIG_FILE CONF_ENV_FILE MNESIA_BASE MNESIA_DIR LOG_BASE LOGS ERLANG_COOKIE "
    "DEFAULT_USER DEFAULT_PASS DEFAULT_VHOST ENABLED_PLUGINS_FILE";

// Such a file may hold security settings, so it is not passed over.
Status refuse_erlang_terms(const std::string& path) {
  if (!exists(path)) return {};
  const auto text = read_small_file(path);
  if (!text) return text.error();
  for (const std::string_view line : split(*text, '\n')) {
    if (line.substr(0, line.find('%')).find('{') == std::string_view::npos) continue;
    return Error{fmt::format(
        "{} holds Erlang terms, which Warren does not read; move its settings to rabbitmq.conf",
        path)};
  }
  return {};
}

Status find_config_files(const Environment& environment, Settings& settings) {
  const std::string& folder = environment.config_folder;
  const auto named = environment.find("RABBITMQ_CONFIG_FILE");
  std::string main = named.value_or(folder + "/rabbitmq");
  WARREN_TRY(refuse_erlang_terms(main.ends_with(".config") ? main : main + ".config"));
  WARREN_TRY(refuse_erlang_terms(
      environment.find("RABBITMQ_ADVANCED_CONFIG_FILE").value_or(folder + "/advanced.config")));

  if (exists(main + ".conf")) main += ".conf";
  if (!exists(main)) {
    if (named) settings.notices.push_back("RABBITMQ_CONFIG_FILE: there is no file " + main);
  } else if (!main.ends_with(".config")) {
    settings.config_files.push_back(main);
  }
  std::string more = environment.find("RABBITMQ_CONFIG_FILES").value_or(folder + "/conf.d");
  if (exists(more + "/")) more += "/*.conf";
  for (std::string& path : matching_paths(more)) settings.config_files.push_back(std::move(path));
  return {};
}

// Replaces each $(NAME).
Status expand_variables(const Environment& environment, Entry& entry) {
  std::string& text = entry.value;
  for (std::size_t start = 0; (start = text.find("$(", start)) != std::string::npos;) {
    const std::size_t end = text.find(')', start);
    if (end == std::string::npos) break;
    const std::string name = text.substr(start + 2, end - start - 2);
    const auto value = environment.find(name);
    if (!value) return entry.error(fmt::format("the variable {} is not set", name));
    text.replace(start, end + 1 - start, *value);
    start += value->size();
  }
  return {};
}

Status apply_files(const Environment& environment, Settings& settings) {
  std::vector<Entry> entries;
  for (const std::string& path : settings.config_files) {
    auto read = read_conf_file(path);
    if (!read) return read.error();
    for (Entry& entry : *read) {
      if (entry.value.empty() && !entry.key.starts_with("default_permissions.")) {
        return entry.error("the value is missing");
      }
      WARREN_TRY(expand_variables(environment, entry));
      entries.push_back(std::move(entry));
    }
  }
  for (const auto& [variable, key] : key_variables) {
    if (const auto value = environment.find(variable)) {
      entries.push_back({std::string(variable), std::string(key), *value});
    }
  }
  return apply_entries(entries, settings);
}

Status apply_port_variables(const Environment& environment, Settings& settings) {
  const auto peer_port = own_peer_port(environment);
  if (!peer_port) return peer_port.error();
  std::uint16_t& listening = settings.peer_listener.port;
  listening = settings.node.port.value_or(peer_port->value_or(listening));

  const auto host = environment.find("RABBITMQ_NODE_IP_ADDRESS");
  const auto port_text = environment.find("RABBITMQ_NODE_PORT");
  if (!host && !port_text) return {};
  const auto port = port_text ? parse_port(*port_text) : default_amqp_port;
  if (!port) return Error{"RABBITMQ_NODE_PORT: " + port.error().message};
  // Changing only the port must not open the node to more interfaces than the file allows.
  auto& listeners = settings.amqp_listeners;
  runtime::ListenAddress address{.port = *port};
  if (!listeners.empty()) address.host = listeners.begin()->second.host;
  if (host) address.host = *host == "auto" ? "" : *host;
  listeners = {{"default", address}};
  return {};
}

// Services that nobody asked for listen no more widely than AMQP does.
void confine_web_sites(const Environment& environment, Settings& settings) {
  std::set<std::string> hosts;
  for (const auto* listeners : {&settings.amqp_listeners, &settings.tls_listeners}) {
    for (const auto& [name, address] : *listeners) hosts.insert(address.host);
  }
  if (hosts.empty() || exists(plugins_file(environment))) return;
  for (WebSite* site : {&settings.web.management, &settings.web.prometheus}) {
    if (site->has_usual_port && site->plain.host.empty()) site->plain.host = *hosts.begin();
  }
}

Status choose_folders(const Environment& environment, bool detached, Settings& settings) {
  const auto home = environment.find("HOME");
  const std::string base =
      environment.find("RABBITMQ_MNESIA_BASE")
          .value_or(home && ::geteuid() != 0 ? *home + "/.local/share/warren" : "/var/lib/warren");
  const std::string& name = settings.node.full;
  settings.data_folder = environment.find("RABBITMQ_MNESIA_DIR").value_or(base + "/" + name);
  for (const char* sign : {"schema.DAT", "msg_stores", "cluster_nodes.config", "coordination"}) {
    if (!exists(settings.data_folder + "/" + sign)) continue;
    return Error{fmt::format(
        "{} holds RabbitMQ's data, which Warren never touches; choose another folder with "
        "RABBITMQ_MNESIA_BASE",
        settings.data_folder)};
  }

  auto& file = settings.logs.path;
  std::string& log_folder = settings.logs.folder;
  if (const auto logs = environment.find("RABBITMQ_LOGS"))
    file = logs->starts_with('-') ? "" : *logs;
  const bool needs_file = detached || !log_folder.empty() || !settings.logs.uses_console;
  if (!file) file = needs_file ? name + ".log" : "";
  if (log_folder.empty()) log_folder = base + "/log";
  if (!file->empty() && !file->starts_with('/')) file = log_folder + "/" + *file;
  return {};
}

Status report_idle_plugins(const Environment& environment, Settings& settings) {
  const auto names = read_plugins(environment);
  if (!names) return names.error();
  std::vector<std::string> idle;
  for (const std::string& name : *names) {
    if (find_plugin(name) == nullptr) idle.push_back(name);
  }
  if (idle.empty()) return {};
  settings.notices.push_back(fmt::format("{}: not available in this version of Warren: {}",
                                         plugins_file(environment), joined(idle, ", ")));
  return {};
}

void report_idle_variables(const Environment& environment, Settings& settings) {
  constexpr std::string_view prefix = "RABBITMQ_";
  const auto known = split(variables_with_effect, ' ');
  std::vector<std::string> idle;
  for (const auto& [name, value] : environment.variables) {
    if (!name.starts_with(prefix)) continue;
    if (std::count(known.begin(), known.end(), name.substr(prefix.size())) == 0) {
      idle.push_back(name);
    }
  }
  if (idle.empty()) return;
  settings.notices.push_back("no effect in this version of Warren: " + joined(idle, ", "));
}

// Sizes whatever the configuration has left open.
void divide_memory(Settings& settings) {
  const std::uint64_t total_bytes = settings.total_memory_bytes.value_or(usable_memory_bytes());
  const MemoryPlan plan(std::min(settings.watermarks.memory_bytes_max(total_bytes), total_bytes));
  if (settings.shard_count == 0) {
    // The disk workers, the controller and the kernel's side of the sockets need a core too.
    const std::uint64_t spare_cores = std::max(usable_cores() - 1, 1);
    settings.shard_count = std::min(spare_cores, plan.shard_count_max());
  }
  const MemoryPlan::Parts parts = plan.parts(settings.shard_count);
  if (!settings.message_memory_bytes) {
    settings.message_memory_bytes = parts.store_bytes * settings.shard_count;
  }
  settings.queue_memory_bytes = parts.queue_bytes;

  session::Options& sessions = settings.sessions;
  const std::uint64_t usual_bytes = sessions.message_bytes_max;
  sessions.message_bytes_max = settings.message_bytes_max.value_or(plan.message_bytes_max());
  if (!settings.message_bytes_max && sessions.message_bytes_max < usual_bytes) {
    settings.notices.push_back(fmt::format("max_message_size is {} MiB, to suit the memory limit",
                                           sessions.message_bytes_max >> 20));
  }
  sessions.flow_bytes = parts.flow_bytes;
  sessions.large_bytes = parts.large_bytes;
  // The largest message fits in a transaction, with its properties.
  sessions.transaction_bytes_max =
      std::max(parts.large_bytes, sessions.message_bytes_max + (1 << 20));
}

}  // namespace

std::uint16_t usable_cores() {
  cpu_set_t cores;
  if (::sched_getaffinity(0, sizeof cores, &cores) != 0) return 1;
  return static_cast<std::uint16_t>(std::min<std::uint64_t>(
      std::min<int>(CPU_COUNT(&cores), shard_count_max), cpu_quota_cores().value_or(UINT64_MAX)));
}

Result<Settings> load_settings(const Environment& environment, bool detached) {
  auto node = own_node_name(environment);
  if (!node) return node.error();
  Settings settings{.node = std::move(*node), .shard_count = 0};
  settings.sessions.node_name = settings.node.full;
  WARREN_TRY(find_config_files(environment, settings));
  WARREN_TRY(apply_files(environment, settings));
  divide_memory(settings);
  WARREN_TRY(apply_port_variables(environment, settings));
  confine_web_sites(environment, settings);
  WARREN_TRY(choose_folders(environment, detached, settings));
  WARREN_TRY(report_idle_plugins(environment, settings));
  report_idle_variables(environment, settings);
  return settings;
}

}  // namespace warren::config
