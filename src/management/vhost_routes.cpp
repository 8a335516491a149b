#include "admin/fields.h"
#include "admin/listings.h"
#include "management/changes.h"
#include "management/handlers.h"
#include "management/observing.h"

namespace warren::management {
namespace {

json::object vhost_row(const Call& call, const definitions::VhostRecord& vhost) {
  json::object row = admin::json_of(vhost, call.broker().view);
  json::object metadata;
  for (const char* key : {"description", "tags", "default_queue_type"}) metadata[key] = row[key];
  row["metadata"] = std::move(metadata);
  return row;
}

}  // namespace

void get_vhosts(const CallPointer& call) {
  json::array rows;
  for (const auto* vhost : call->catalog().vhosts()) {
    if (call->user.sees(vhost->name)) rows.emplace_back(vhost_row(*call, *vhost));
  }
  answer_with_vhosts(call, std::move(rows), /*is_list=*/true);
}

void get_vhost(const CallPointer& call) {
  const json::object row = vhost_row(*call, *call->catalog().vhost((*call)["vhost"]));
  answer_with_vhosts(call, json::array(1, row), /*is_list=*/false);
}

void put_vhost(const CallPointer& call) {
  const std::string name = (*call)["name"];
  admin::Fields fields(call->body);
  const bool tracing = fields.flag("tracing", false);
  json::object given{{"name", name}};
  if (const json::value* type = fields.find("defaultqueuetype"))
    given["default_queue_type"] = *type;
  if (!fields.status()) return call->refuse(bad_request(fields.status().error().message));

  const bool existed = call->catalog().vhost(name) != nullptr;
  const auto set_tracing = [=, is_given = fields.find("tracing") != nullptr] {
    if (!is_given) return call->answer({.status = put_status(existed)});
    submit(call, definitions::SetTracing{name, tracing}, put_status(existed));
  };
  submit(call, change_in(*call, "vhosts", given), [=] {
    if (existed) return set_tracing();
    submit(call, definitions::SetPermissions{{call->user.name, name, ".*", ".*", ".*"}},
           set_tracing);
  });
}

void delete_vhost(const CallPointer& call) {
  submit(call, definitions::DeleteVhost{(*call)["vhost"]});
}

// A virtual host is no process here: it runs wherever the node does.
void post_vhost_start(const CallPointer& call) {
  const replication::ClusterView& view = call->broker().view;
  const controller::Member* member = view.member_named((*call)["node"]);
  if (member == nullptr) return call->refuse(not_found());
  if (!view.is_up(member->id)) return call->refuse(unavailable("that node is not running"));
  call->answer({.status = no_content});
}

}  // namespace warren::management
