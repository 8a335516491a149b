#include "admin/parameters.h"
#include "management/changes.h"
#include "management/handlers.h"

namespace warren::management {
namespace {

// Those that agree with each part that the path has.
json::array parameters_named(const Call& call) {
  json::array rows;
  const auto agrees = [&](const json::value& row, std::string_view part) {
    return !call.find(part) || row.at(part).get_string() == call[part];
  };
  for (const std::string& vhost : call.vhosts()) {
    for (json::value& row : admin::parameters_of(call.catalog(), vhost)) {
      if (agrees(row, "component") && agrees(row, "name")) rows.push_back(std::move(row));
    }
  }
  return rows;
}

// Limits and operator policies are there to restrain policymakers.
Checked<void> check_may_change_parameter(const Call& call) {
  if (call.user.is.administrator || call["component"] == "policy") return {};
  return not_authorised("Not administrator user");
}

json::object global_parameter_row(const definitions::GlobalParameterRecord& parameter) {
  return {{"name", parameter.name}, {"value", admin::json_of(parameter)}};
}

}  // namespace

void get_parameters(const CallPointer& call) {
  call->answer_list(parameters_named(*call));
}

void get_parameter(const CallPointer& call) {
  json::array rows = parameters_named(*call);
  return rows.empty() ? call->refuse(not_found()) : call->answer_json(std::move(rows.front()));
}

void put_parameter(const CallPointer& call) {
  if (const auto may = check_may_change_parameter(*call); !may) return call->refuse(may.error());
  json::object names;
  for (const auto& [part, value] : call->parts) names[part] = value;
  submit(call, change_in(*call, "parameters", names), put_status(!parameters_named(*call).empty()));
}

void delete_parameter(const CallPointer& call) {
  if (const auto may = check_may_change_parameter(*call); !may) return call->refuse(may.error());
  if (parameters_named(*call).empty()) return call->refuse(not_found());
  run_command(call, {.op = admin::Op::clear_parameter, .arguments = call->parts});
}

void get_global_parameters(const CallPointer& call) {
  json::array rows;
  for (const auto* parameter : call->catalog().global_parameters()) {
    rows.emplace_back(global_parameter_row(*parameter));
  }
  call->answer_list(std::move(rows));
}

void get_global_parameter(const CallPointer& call) {
  const auto* parameter = call->catalog().global_parameter((*call)["name"]);
  if (parameter == nullptr) return call->refuse(not_found());
  call->answer_json(global_parameter_row(*parameter));
}

void put_global_parameter(const CallPointer& call) {
  const std::string name = (*call)["name"];
  submit(call, change_in(*call, "global_parameters", {{"name", name}}),
         put_status(call->catalog().global_parameter(name) != nullptr));
}

void delete_global_parameter(const CallPointer& call) {
  submit(call, definitions::ClearGlobalParameter{(*call)["name"]});
}

}  // namespace warren::management
