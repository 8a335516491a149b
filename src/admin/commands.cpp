#include "admin/commands.h"

#include <algorithm>

#include "config/text.h"

namespace warren::admin {
namespace {

constexpr std::string_view policy_columns = "vhost name pattern apply-to definition priority";

constexpr Command command_table[] = {
    {Op::ping, Topic::node, "ping", "Check that the node's process answers", "", "",
     "Will ping {node} ..."},
    {Op::status, Topic::node, "status", "Show the node's state, listeners and files", "", "",
     "Status of node {node} ..."},
    {Op::cluster_status, Topic::node, "cluster_status",
     "Show the cluster's members and which of them run", "", "",
     "Cluster status of node {node} ..."},
    {Op::await_startup, Topic::node, "await_startup", "Wait until the node serves clients"},
    {Op::start_app, Topic::node, "start_app", "Start the broker and wait until it serves", "", "",
     "Starting node {node} ..."},
    {Op::stop_app, Topic::node, "stop_app", "Stop the broker and leave its process running", "", "",
     "Stopping rabbit application on node {node} ..."},
    {Op::stop, Topic::node, "stop", "Stop the broker and its process", "pidfile?", "",
     "Stopping and halting node {node} ..."},
    {Op::shutdown, Topic::node, "shutdown", "The same as stop", "", "",
     "Shutting down node {node} ..."},
    {Op::join_cluster, Topic::node, "join_cluster",
     "Make this stopped node a member of another node's cluster", "member", "disc",
     "Clustering node {node} with {member}"},
    {Op::admit_node, Topic::internal, "admit_node", "Add a member", "name host port"},

    {Op::add_user, Topic::users, "add_user", "Create a user", "username password?", "",
     "Adding user \"{username}\" ..."},
    {Op::delete_user, Topic::users, "delete_user", "Delete a user", "username", "",
     "Deleting user \"{username}\" ..."},
    {Op::change_password, Topic::users, "change_password", "Set a user's password",
     "username password?", "", "Changing password for user \"{username}\" ..."},
    {Op::clear_password, Topic::users, "clear_password", "Stop a user logging in by password",
     "username", "", "Clearing password for user \"{username}\" ..."},
    {Op::authenticate_user, Topic::users, "authenticate_user", "Check a user's password",
     "username password?", "", "Authenticating user \"{username}\" ..."},
    {Op::set_user_tags, Topic::users, "set_user_tags", "Replace a user's tags", "username tag*", "",
     "Setting tags for user \"{username}\" to [{tag}] ..."},
    {Op::list_users, Topic::users, "list_users", "List users and their tags", "", "",
     "Listing users ...", "user tags"},

    {Op::add_vhost, Topic::vhosts, "add_vhost", "Create or update a virtual host", "vhost",
     "description tags default-queue-type", "Adding vhost \"{vhost}\" ..."},
    {Op::delete_vhost, Topic::vhosts, "delete_vhost", "Delete a virtual host and all that it holds",
     "vhost", "", "Deleting vhost \"{vhost}\" ..."},
    {Op::list_vhosts, Topic::vhosts, "list_vhosts", "List virtual hosts", "column*", "",
     "Listing vhosts ...", "name", "tracing description tags default_queue_type"},
    {Op::trace_on, Topic::vhosts, "trace_on", "Copy a vhost's traffic to amq.rabbitmq.trace", "",
     "vhost", "Starting tracing for vhost \"{vhost}\" ..."},
    {Op::trace_off, Topic::vhosts, "trace_off", "Stop tracing", "", "vhost",
     "Stopping tracing for vhost \"{vhost}\" ..."},

    {Op::set_permissions, Topic::access, "set_permissions",
     "Set the patterns of names that a user may use", "username configure write read", "vhost",
     R"(Setting permissions for user "{username}" in vhost "{vhost}" ...)"},
    {Op::clear_permissions, Topic::access, "clear_permissions", "Shut a user out of a vhost",
     "username", "vhost", R"(Clearing permissions for user "{username}" in vhost "{vhost}" ...)"},
    {Op::list_permissions, Topic::access, "list_permissions", "List the permissions in a vhost", "",
     "vhost", "Listing permissions for vhost \"{vhost}\" ...", "user configure write read"},
    {Op::list_user_permissions, Topic::access, "list_user_permissions", "List a user's permissions",
     "username", "", "Listing permissions for user \"{username}\" ...",
     "vhost configure write read"},
    {Op::set_topic_permissions, Topic::access, "set_topic_permissions",
     "Limit a user's routing keys on a topic exchange", "username exchange write read", "vhost",
     R"(Setting topic permissions on "{exchange}" for user "{username}" in vhost "{vhost}" ...)"},
    {Op::clear_topic_permissions, Topic::access, "clear_topic_permissions",
     "Lift those limits, on one exchange or all", "username exchange?", "vhost",
     R"(Clearing topic permissions for user "{username}" in vhost "{vhost}" ...)"},
    {Op::list_topic_permissions, Topic::access, "list_topic_permissions",
     "List the topic permissions in a vhost", "", "vhost",
     "Listing topic permissions for vhost \"{vhost}\" ...", "user exchange write read"},
    {Op::list_user_topic_permissions, Topic::access, "list_user_topic_permissions",
     "List a user's topic permissions", "username", "",
     "Listing topic permissions for user \"{username}\" ...", "vhost exchange write read"},

    {Op::set_policy, Topic::policies, "set_policy",
     "Apply a JSON definition to names that match a pattern", "name pattern definition priority?",
     "vhost priority apply-to",
     R"(Setting policy "{name}" for pattern "{pattern}" to "{definition}" with priority )"
     R"("{priority}" for vhost "{vhost}" ...)"},
    {Op::clear_policy, Topic::policies, "clear_policy", "Delete a policy", "name", "vhost",
     R"(Clearing policy "{name}" on vhost "{vhost}" ...)"},
    {Op::list_policies, Topic::policies, "list_policies", "List policies", "", "vhost",
     "Listing policies for vhost \"{vhost}\" ...", policy_columns},
    {Op::set_operator_policy, Topic::policies, "set_operator_policy",
     "Set limits that policies and arguments cannot exceed", "name pattern definition priority?",
     "vhost priority apply-to",
     R"(Setting operator policy override "{name}" for pattern "{pattern}" to "{definition}" )"
     R"(with priority "{priority}" for vhost "{vhost}" ...)"},
    {Op::clear_operator_policy, Topic::policies, "clear_operator_policy",
     "Delete an operator policy", "name", "vhost",
     R"(Clearing operator policy "{name}" on vhost "{vhost}" ...)"},
    {Op::list_operator_policies, Topic::policies, "list_operator_policies",
     "List operator policies", "", "vhost",
     "Listing operator policy overrides for vhost \"{vhost}\" ...", policy_columns},

    {Op::list_queues, Topic::queues, "list_queues", "List queues, their depths and their copies",
     "column*", "vhost", "Listing queues for vhost {vhost} ...", "name messages",
     "durable auto_delete exclusive arguments type policy operator_policy state messages_ready "
     "messages_unacknowledged consumers pid slave_pids synchronised_slave_pids mirror_pids "
     "synchronised_mirror_pids leader members online in_sync_copies wanted_copies"},
    {Op::purge_queue, Topic::queues, "purge_queue", "Drop a queue's ready messages", "queue",
     "vhost", "Purging queue '{queue}' in vhost '{vhost}' ..."},
    {Op::delete_queue, Topic::queues, "delete_queue", "Delete a queue", "queue",
     "vhost if-empty if-unused", "Deleting queue '{queue}' on vhost '{vhost}' ..."},
    {Op::list_exchanges, Topic::queues, "list_exchanges", "List exchanges", "column*", "vhost",
     "Listing exchanges for vhost {vhost} ...", "name type",
     "durable auto_delete internal arguments policy"},
    {Op::list_bindings, Topic::queues, "list_bindings", "List bindings", "column*", "vhost",
     "Listing bindings for vhost {vhost}...",
     "source_name source_kind destination_name destination_kind routing_key arguments"},
};

constexpr bool is_in_order_of_ops() {
  std::size_t row = 0;
  for (const Command& command : command_table) {
    if (static_cast<std::size_t>(command.op) != row++) return false;
  }
  return row == static_cast<std::size_t>(Op::list_bindings) + 1;
}
static_assert(is_in_order_of_ops(), "every Op needs a row, in its place");

constexpr Option option_table[] = {
    {"node", 'n', "node", "The node to ask: name, name@host or name@host:port", "", true},
    {"timeout", 't', "seconds", "How long to wait, or 'infinity'", "", true},
    {"formatter", 0, "format", "table, json or csv", "", true},
    {"quiet", 'q', "", "Leave out informational lines", "", true},
    {"silent", 's', "", "Leave out informational lines and table headers", "", true},
    {"no-table-headers", 0, "", "Leave out table headers", "", true},
    {"longnames", 'l', "", "Complete node names with the whole host name", "", true},
    {"erlang-cookie", 0, "cookie", "Use this cookie; other users can see it in ps", "", true},
    {"help", 'h', "", "Show help", "", true},
    {"version", 0, "", "Show Warren's version", "", true},
    {"vhost", 'p', "vhost", "The virtual host", "/"},
    {"priority", 0, "number", "Of the policies that match, the highest applies", "0"},
    {"apply-to", 0, "kind", "all, exchanges, queues, classic_queues or quorum_queues", "all"},
    {"description", 0, "text", "A note on the virtual host"},
    {"tags", 0, "tag,...", "The virtual host's tags"},
    {"default-queue-type", 0, "type", "classic or quorum"},
    {"if-empty", 'e', "", "Only if it has no ready messages"},
    {"if-unused", 'u', "", "Only if it has no consumers"},
    {"disc", 0, "", "Join as a disc node, which is the default"},
};

constexpr std::string_view planned_names =
    "--ram --witness --offline --online --local --pre-hashed-password reset force_reset force_boot "
    "forget_cluster_node change_cluster_node_type set_cluster_name update_cluster_nodes "
    "await_online_nodes wait sync_queue cancel_sync_queue rebalance drain revive list_connections "
    "list_channels list_consumers close_connection close_all_connections set_parameter "
    "clear_parameter list_parameters set_global_parameter clear_global_parameter "
    "list_global_parameters set_vhost_limits clear_vhost_limits list_vhost_limits set_user_limits "
    "clear_user_limits list_user_limits export_definitions import_definitions "
    "set_vm_memory_high_watermark set_disk_free_limit set_log_level rotate_logs "
    "list_feature_flags enable_feature_flag node_health_check check_running check_alarms "
    "check_local_alarms check_port_connectivity check_port_listener check_protocol_listener "
    "check_virtual_hosts check_if_node_is_quorum_critical check_if_node_is_mirror_sync_critical "
    "is_running alarms listeners environment report quorum_status add_member delete_member grow "
    "shrink enable disable list set";

}  // namespace

std::span<const Command> commands() {
  return command_table;
}

std::span<const Option> options() {
  return option_table;
}

const Command& command_of(Op op) {
  return command_table[static_cast<std::size_t>(op)];
}

const Command* find_command(std::string_view name) {
  for (const Command& command : command_table) {
    if (command.name == name) return &command;
  }
  return nullptr;
}

bool is_planned(std::string_view name) {
  return lists(planned_names, name);
}

std::vector<std::string> words_of(std::string_view list) {
  const auto words = config::split(list, ' ');
  return {words.begin(), words.end()};
}

bool lists(std::string_view list, std::string_view word) {
  const auto words = config::split(list, ' ');
  return std::find(words.begin(), words.end(), word) != words.end();
}

}  // namespace warren::admin
