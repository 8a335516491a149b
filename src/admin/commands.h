#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The table of what an operator can ask of a node. It holds no handlers: they switch on the Op.
namespace warren::admin {

enum class Op : std::uint8_t {
  ping,
  status,
  cluster_status,
  await_startup,
  start_app,
  stop_app,
  stop,
  shutdown,
  join_cluster,
  reset,
  force_reset,
  forget_cluster_node,
  change_cluster_node_type,
  force_boot,
  set_log_level,
  rotate_logs,
  admit_node,
  remove_node,
  retype_node,
  seek_cluster,
  follow_plugins,
  add_user,
  delete_user,
  change_password,
  clear_password,
  authenticate_user,
  set_user_tags,
  list_users,
  add_vhost,
  delete_vhost,
  list_vhosts,
  trace_on,
  trace_off,
  set_permissions,
  clear_permissions,
  list_permissions,
  list_user_permissions,
  set_topic_permissions,
  clear_topic_permissions,
  list_topic_permissions,
  list_user_topic_permissions,
  set_policy,
  clear_policy,
  list_policies,
  set_operator_policy,
  clear_operator_policy,
  list_operator_policies,
  list_queues,
  purge_queue,
  delete_queue,
  list_exchanges,
  list_bindings,
  list_connections,
  list_channels,
  list_consumers,
  close_connection,
  close_all_connections,
  close_all_user_connections,
  sync_queue,
  cancel_sync_queue,
  rebalance,
  quorum_status,
  check_quorum_critical,
  check_mirror_sync_critical,
  drain,
  revive,
  drain_progress,
  set_cluster_name,
  set_parameter,
  clear_parameter,
  list_parameters,
  set_global_parameter,
  clear_global_parameter,
  list_global_parameters,
  set_vhost_limits,
  clear_vhost_limits,
  list_vhost_limits,
  set_user_limits,
  clear_user_limits,
  list_user_limits,
  export_definitions,
  import_definitions,
  check_running,
  is_running,
  is_booting,
  check_virtual_hosts,
  alarms,
  check_alarms,
  check_local_alarms,
  listeners,
  check_port_listener,
  check_protocol_listener,
  check_port_connectivity,
  await_online_nodes,
  server_version,
  set_memory_watermark,
  set_disk_free_limit,
  wait,
  version,
  hash_password,
  enable_plugins,
  disable_plugins,
  list_plugins,
  is_plugin_enabled,
};

// In the order of the help. Nodes ask `internal` commands of each other; no node is asked
// a `local` one.
enum class Topic : std::uint8_t {
  node,
  internal,
  users,
  vhosts,
  access,
  policies,
  queues,
  clients,
  replicas,
  parameters,
  health,
  local
};

// Every list is of words with spaces between.
struct Command {
  Op op;
  Topic topic;
  std::string_view name;
  std::string_view help;
  // In order. A last `?` marks one that may be left out, and `*` one that takes all the rest.
  std::string_view parameters;
  std::string_view options;  // Those that only some commands take.
  // Printed first. `{x}` stands for the parameter or option x, or the node.
  std::string_view banner;
  std::string_view columns;  // A listing's, unless others are asked for.
  std::string_view more_columns;
};

struct Option {
  std::string_view name;
  char letter = 0;
  std::string_view value;  // What the help calls it. Empty for a switch.
  std::string_view help;
  std::string_view otherwise;  // The value when it is not given.
  bool everywhere = false;
};

std::span<const Command> commands();
std::span<const Option> options();
const Command& command_of(Op op);
const Command* find_command(std::string_view name);
// Whether it is a command or option of RabbitMQ's tools that Warren does not have yet.
bool is_planned(std::string_view name);

std::vector<std::string> words_of(std::string_view list);
bool lists(std::string_view list, std::string_view word);

}  // namespace warren::admin
