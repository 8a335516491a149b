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
  admit_node,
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
};

// In the order of the help. Nodes ask `internal` commands of each other.
enum class Topic : std::uint8_t { node, internal, users, vhosts, access, policies, queues };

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
