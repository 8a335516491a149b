#include "admin/fields.h"
#include "admin/pids.h"
#include "management/changes.h"
#include "management/handlers.h"
#include "oversight/inquiries.h"
#include "session/sessions.h"
#include "shard/shard.h"

namespace warren::management {
namespace {

// Tools ask for these before they rely on a feature. None can be switched off.
constexpr std::pair<std::string_view, std::string_view> feature_flags[] = {
    {"classic_mirrored_queue_version", "Mirrored queues accept x-queue-version"},
    {"implicit_default_bindings", "Each queue is bound to the default exchange by its name"},
    {"maintenance_mode_status", "A node can be drained"},
    {"quorum_queue", "Queues may have the type quorum"},
    {"stream_queue", "Quorum queues dead-letter at least once. Warren has no streams"},
    {"user_limits", "A user's connections and channels can be limited"},
    {"virtual_host_metadata", "A virtual host has a description and tags"},
};

// Each round moves what it can, and a failover may undo a move.
void rebalance_in_rounds(const CallPointer& call, int rounds_left) {
  run_command(call, {.op = admin::Op::rebalance}, [=](const CommandResult& progress) {
    if (!progress) return call->refuse(problem_of(progress.error()));
    call->answer({.status = no_content});
    if (progress->at("done") == true || rounds_left == 0) return;
    call->host.after(1s, [=] { rebalance_in_rounds(call, rounds_left - 1); });
  });
}

void close_connections(const CallPointer& call, admin::Request command) {
  const std::string_view reason = call->request.header("x-reason");
  command.arguments["explanation"] = reason.empty() ? "Closed via management plugin" : reason;
  run_command(call, std::move(command));
}

bool may_close_connections_of(const Call& call, std::string_view user) {
  return call.user.is.administrator || call.user.name == user;
}

}  // namespace

void get_cluster_name(const CallPointer& call) {
  call->answer_json(json::object{
      {"name", session::cluster_name(call->catalog(), call->host.settings().sessions)}});
}

void put_cluster_name(const CallPointer& call) {
  admin::Fields fields(call->body);
  const std::string name = fields.text("name");
  if (!fields.status()) return call->refuse(bad_request(fields.status().error().message));
  submit(call, definitions::SetGlobalParameter{
                   {std::string(definitions::cluster_name_parameter), true, name}});
}

void get_feature_flags(const CallPointer& call) {
  json::array rows;
  for (const auto& [name, description] : feature_flags) {
    rows.emplace_back(json::object{{"name", name},
                                   {"desc", description},
                                   {"doc_url", ""},
                                   {"state", "enabled"},
                                   {"stability", "required"},
                                   {"provided_by", "rabbit"}});
  }
  call->answer_list(std::move(rows));
}

void put_feature_flag(const CallPointer& call) {
  for (const auto& [name, description] : feature_flags) {
    if (name == (*call)["name"]) return call->answer({.status = no_content});
  }
  call->refuse(bad_request("unsupported"));
}

void get_nothing(const CallPointer& call) {
  call->answer_list({});
}

void post_rebalance(const CallPointer& call) {
  constexpr int rounds_max = 30;
  rebalance_in_rounds(call, rounds_max);
}

void delete_connection(const CallPointer& call) {
  call->broker().shard.inquiries().ask({}, {}, 10s, [call](const oversight::Findings& findings) {
    for (const session::ConnectionReport& client : findings.connections) {
      if (client.name != (*call)["name"]) continue;
      if (!may_close_connections_of(*call, client.user)) {
        return call->refuse(not_own_object());
      }
      return close_connections(
          call, {.op = admin::Op::close_connection,
                 .arguments = {{"pid", admin::pid_of(client.id, call->broker().view)}}});
    }
    call->refuse(findings.silent_nodes.empty() ? not_found()
                                               : unavailable("a node did not answer in time"));
  });
}

void delete_user_connections(const CallPointer& call) {
  const std::string user = (*call)["user"];
  if (!may_close_connections_of(*call, user)) {
    return call->refuse(not_own_object());
  }
  if (call->catalog().user(user) == nullptr) return call->answer({.status = no_content});
  close_connections(
      call, {.op = admin::Op::close_all_user_connections, .arguments = {{"username", user}}});
}

}  // namespace warren::management
