#include "admin/fields.h"
#include "admin/parameters.h"
#include "management/changes.h"
#include "management/handlers.h"

namespace warren::management {
namespace {

using admin::Holder;

std::string_view part_naming(Holder holder) {
  return holder == Holder::vhost ? "vhost" : "user";
}

bool is_holder_missing(const Call& call) {
  return call.find("user") && call.catalog().user(call["user"]) == nullptr;
}

template <class Record>
void list_limits(Call& call, Holder holder, const std::vector<const Record*>& holders) {
  if (is_holder_missing(call) && call.user.is.monitoring) return call.refuse(not_found());
  const auto only = call.find(part_naming(holder));
  json::array rows;
  for (const Record* record : holders) {
    if (only && record->name != only) continue;
    if (holder == Holder::vhost ? !call.user.sees(record->name) : !call.user.watches(record->name))
      continue;
    json::object limits = admin::limits_of(call.catalog(), holder, record->name);
    if (limits.empty()) continue;
    rows.emplace_back(
        json::object{{part_naming(holder), record->name}, {"value", std::move(limits)}});
  }
  call.answer_list(std::move(rows));
}

// A negative number lifts the limit. The holder's other limit stays.
void set_limit(const CallPointer& call, Holder holder, std::int64_t most) {
  if (is_holder_missing(*call)) return call->refuse(not_found());
  auto change =
      admin::read_limits(holder, (*call)[part_naming(holder)], json::object{{(*call)["name"], 0}});
  if (!change) return call->refuse(bad_request(change.error().message));
  std::erase_if(change->limits, [](const auto& limit) { return !limit.second; });
  change->limits.begin()->second = most < 0 ? std::nullopt : std::optional<std::uint64_t>(most);
  submit(call, std::move(*change));
}

void put_limit(const CallPointer& call, Holder holder) {
  admin::Fields fields(call->body);
  fields.required("value");
  const std::int64_t most = fields.number("value", 0);
  if (!fields.status()) return call->refuse(bad_request(fields.status().error().message));
  set_limit(call, holder, most);
}

}  // namespace

void get_vhost_limits(const CallPointer& call) {
  list_limits(*call, Holder::vhost, call->catalog().vhosts());
}
void put_vhost_limit(const CallPointer& call) {
  put_limit(call, Holder::vhost);
}
void delete_vhost_limit(const CallPointer& call) {
  set_limit(call, Holder::vhost, -1);
}

void get_user_limits(const CallPointer& call) {
  list_limits(*call, Holder::user, call->catalog().users());
}
void put_user_limit(const CallPointer& call) {
  put_limit(call, Holder::user);
}
void delete_user_limit(const CallPointer& call) {
  set_limit(call, Holder::user, -1);
}

}  // namespace warren::management
