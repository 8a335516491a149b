#include <fmt/core.h>

#include "admin/fields.h"
#include "definitions/request_access.h"
#include "management/handlers.h"
#include "management/queue_access.h"

namespace warren::management {
namespace {

Checked<NodeId> declaring_node(const Call& call) {
  const json::value* wanted = admin::Fields(call.body).find("node");
  if (wanted == nullptr) return call.broker().node;
  const replication::ClusterView& view = call.broker().view;
  for (const controller::Member& member : view.members()) {
    if (*wanted == json::string(member.name) && view.is_up(member.id)) return member.id;
  }
  return bad_request(fmt::format("no node {} is running", json::serialize(*wanted)));
}

Checked<definitions::Request> queue_declaration(const Call& call) {
  auto change = change_in(call, "queues", {{"vhost", call["vhost"]}, {"name", call["name"]}});
  WARREN_TRY(change);
  const auto node = declaring_node(call);
  WARREN_TRY(node);
  auto& queue = std::get<definitions::DeclareQueue>(*change);
  queue.server_named = false;
  queue.caller.node.node = *node;
  const auto allowed = check_declare_access(call.catalog(), call.user.name, queue);
  if (!allowed) return problem_of(allowed.error());
  return change;
}

admin::Request queue_command(const Call& call, admin::Op op) {
  return {.op = op, .arguments = {{"vhost", call["vhost"]}, {"queue", call["name"]}}};
}

}  // namespace

void put_queue(const CallPointer& call) {
  call->body.get_object().emplace("durable", false);
  submit(call, queue_declaration(*call),
         put_status(call->catalog().queue((*call)["vhost"], (*call)["name"]) != nullptr));
}

void delete_queue(const CallPointer& call) {
  const auto queue = queue_to(definitions::Access::configure, *call);
  if (!queue) return call->refuse(queue.error());
  admin::Request command = queue_command(*call, admin::Op::delete_queue);
  for (const char* condition : {"if-empty", "if-unused"}) {
    if (call->flag(condition)) command.arguments[condition] = "true";
  }
  run_command(call, std::move(command));
}

void delete_queue_contents(const CallPointer& call) {
  const auto queue = queue_to(definitions::Access::read, *call);
  if (!queue) return call->refuse(queue.error());
  run_command(call, queue_command(*call, admin::Op::purge_queue));
}

void post_queue_action(const CallPointer& call) {
  if (call->catalog().queue((*call)["vhost"], (*call)["name"]) == nullptr) {
    return call->refuse(not_found());
  }
  const std::string action = admin::Fields(call->body).text("action");
  if (action != "sync" && action != "cancel_sync") {
    return call->refuse(bad_request("'action' must be sync or cancel_sync"));
  }
  const admin::Op op = action == "sync" ? admin::Op::sync_queue : admin::Op::cancel_sync_queue;
  run_command(call, queue_command(*call, op));
}

}  // namespace warren::management
