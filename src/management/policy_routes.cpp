#include "admin/parameters.h"
#include "management/changes.h"
#include "management/handlers.h"

namespace warren::management {
namespace {

const definitions::PolicyRecord* policy_named(const Call& call, bool is_operator) {
  return call.catalog().policy(call["vhost"], call["name"], is_operator);
}

void list_policies(Call& call, bool is_operator) {
  json::array rows;
  for (const std::string& vhost : call.vhosts()) {
    for (const auto* policy : call.catalog().policies(vhost)) {
      if (policy->is_operator == is_operator) rows.emplace_back(admin::json_of(*policy));
    }
  }
  call.answer_list(std::move(rows));
}

void show_policy(Call& call, bool is_operator) {
  const auto* policy = policy_named(call, is_operator);
  return policy != nullptr ? call.answer_json(admin::json_of(*policy)) : call.refuse(not_found());
}

void set_policy(const CallPointer& call, bool is_operator) {
  auto change =
      change_in(*call, "policies", {{"vhost", (*call)["vhost"]}, {"name", (*call)["name"]}});
  if (change) std::get<definitions::SetPolicy>(*change).policy.is_operator = is_operator;
  submit(call, std::move(change), put_status(policy_named(*call, is_operator) != nullptr));
}

void clear_policy(const CallPointer& call, bool is_operator) {
  if (policy_named(*call, is_operator) == nullptr) return call->refuse(not_found());
  submit(call, definitions::ClearPolicy{(*call)["vhost"], (*call)["name"], is_operator});
}

}  // namespace

void get_policies(const CallPointer& call) {
  list_policies(*call, false);
}
void get_policy(const CallPointer& call) {
  show_policy(*call, false);
}
void put_policy(const CallPointer& call) {
  set_policy(call, false);
}
void delete_policy(const CallPointer& call) {
  clear_policy(call, false);
}

void get_operator_policies(const CallPointer& call) {
  list_policies(*call, true);
}
void get_operator_policy(const CallPointer& call) {
  show_policy(*call, true);
}
void put_operator_policy(const CallPointer& call) {
  set_policy(call, true);
}
void delete_operator_policy(const CallPointer& call) {
  clear_policy(call, true);
}

}  // namespace warren::management
