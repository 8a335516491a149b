#include <set>

#include "admin/fields.h"
#include "admin/parameters.h"
#include "admin/passwords.h"
#include "management/changes.h"
#include "management/handlers.h"

namespace warren::management {
namespace {

void answer_users_but(Call& call, const std::set<std::string>& left_out) {
  json::array rows;
  for (const auto* user : call.catalog().users()) {
    if (!left_out.contains(user->name)) rows.emplace_back(admin::json_of(*user, call.catalog()));
  }
  call.answer_list(std::move(rows));
}

}  // namespace

void get_users(const CallPointer& call) {
  answer_users_but(*call, {});
}

void get_users_without_permissions(const CallPointer& call) {
  std::set<std::string> permitted;
  for (const auto* grant : call->catalog().permissions()) permitted.insert(grant->user);
  answer_users_but(*call, permitted);
}

void get_user(const CallPointer& call) {
  const auto* user = call->catalog().user((*call)["user"]);
  if (user == nullptr) return call->refuse(not_found());
  call->answer_json(admin::json_of(*user, call->catalog()));
}

void put_user(const CallPointer& call) {
  if (admin::Fields(call->body).find("tags") == nullptr) {
    return call->refuse(bad_request("'tags' is missing; it may be empty"));
  }
  const std::string name = (*call)["user"];
  submit(call, change_in(*call, "users", {{"name", name}}),
         put_status(call->catalog().user(name) != nullptr));
}

void delete_user(const CallPointer& call) {
  if (call->catalog().user((*call)["user"]) == nullptr) return call->refuse(not_found());
  submit(call, definitions::DeleteUser{(*call)["user"]});
}

void post_bulk_delete(const CallPointer& call) {
  const json::value* names = admin::Fields(call->body).find("users");
  const Problem malformed = bad_request("'users' must be a list of names");
  if (names == nullptr || !names->is_array()) return call->refuse(malformed);
  std::set<std::string> existing;
  for (const json::value& name : names->get_array()) {
    if (!name.is_string()) return call->refuse(malformed);
    if (const auto* user = call->catalog().user(name.get_string())) existing.insert(user->name);
  }
  if (existing.empty()) return call->answer({.status = no_content});
  const auto left = std::make_shared<std::size_t>(existing.size());
  for (const std::string& name : existing) {
    submit(call, definitions::DeleteUser{name}, [call, left] {
      if (--*left == 0) call->answer({.status = no_content});
    });
  }
}

void get_password_hash(const CallPointer& call) {
  call->answer_json(json::object{{"ok", to_base64(admin::hash_new_password((*call)["password"]))}});
}

}  // namespace warren::management
