#include "admin/parameters.h"
#include "management/changes.h"
#include "management/handlers.h"

namespace warren::management {
namespace {

// Those that agree with each part that the path has.
template <class Grant>
json::array grants_named(const Call& call, const std::vector<const Grant*>& grants) {
  json::array rows;
  const auto user = call.find("user");
  const auto vhost = call.find("vhost");
  for (const Grant* grant : grants) {
    if ((user && grant->user != user) || (vhost && grant->vhost != vhost)) continue;
    rows.emplace_back(admin::json_of(*grant));
  }
  return rows;
}

bool names_missing_user(const Call& call) {
  return call.find("user") && call.catalog().user(call["user"]) == nullptr;
}

void put_grant(const CallPointer& call, std::string_view list, bool existed) {
  if (names_missing_user(*call)) return call->refuse(bad_request("vhost_or_user_not_found"));
  submit(call, change_in(*call, list, {{"user", (*call)["user"]}, {"vhost", (*call)["vhost"]}}),
         put_status(existed));
}

const definitions::PermissionRecord* permission_named(const Call& call) {
  return call.catalog().permission(call["user"], call["vhost"]);
}

}  // namespace

void get_permissions(const CallPointer& call) {
  if (names_missing_user(*call)) return call->refuse(not_found());
  call->answer_list(grants_named(*call, call->catalog().permissions()));
}

void get_permission(const CallPointer& call) {
  const auto* grant = permission_named(*call);
  return grant != nullptr ? call->answer_json(admin::json_of(*grant)) : call->refuse(not_found());
}

void put_permission(const CallPointer& call) {
  put_grant(call, "permissions", permission_named(*call) != nullptr);
}

void delete_permission(const CallPointer& call) {
  if (permission_named(*call) == nullptr) return call->refuse(not_found());
  submit(call, definitions::ClearPermissions{(*call)["user"], (*call)["vhost"]});
}

void get_topic_permissions(const CallPointer& call) {
  json::array rows = grants_named(*call, call->catalog().topic_permissions());
  const bool names_both = call->find("user") && call->find("vhost");
  if (names_missing_user(*call) || (names_both && rows.empty())) return call->refuse(not_found());
  call->answer_list(std::move(rows));
}

void put_topic_permission(const CallPointer& call) {
  put_grant(call, "topic_permissions",
            !grants_named(*call, call->catalog().topic_permissions()).empty());
}

void delete_topic_permission(const CallPointer& call) {
  if (grants_named(*call, call->catalog().topic_permissions()).empty()) {
    return call->refuse(not_found());
  }
  submit(call, definitions::ClearTopicPermissions{(*call)["user"], (*call)["vhost"],
                                                  call->find("exchange")});
}

}  // namespace warren::management
