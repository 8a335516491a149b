#include <fmt/core.h>

#include "definitions/planning.h"

namespace warren::definitions {

Planner::Plan Planner::operator()(const SetLimits& request) const {
  Edit edit;
  for (const auto& [limit, most] : request.limits) {
    if (is_of_vhost(limit)) {
      WARREN_TRY(check_vhost(request.holder));
    } else if (catalog_.user(request.holder) == nullptr) {
      return no_user(request.holder);
    }
    if (catalog_.limit(limit, request.holder) == most) continue;
    (most ? edit.put : edit.erased)
        .emplace_back(LimitRecord{limit, request.holder, most.value_or(0)});
  }
  return edit;
}

Planner::Plan Planner::operator()(const SetGlobalParameter& request) const {
  const GlobalParameterRecord& parameter = request.parameter;
  if (parameter.name.empty()) return precondition_failed("a parameter needs a name");
  if (parameter.name == cluster_name_parameter) {
    // It has to fit in the first frame of every handshake.
    if (!parameter.is_text || parameter.value.empty() || parameter.value.size() > 255) {
      return precondition_failed("the cluster's name must be a string of 1 to 255 bytes");
    }
  }
  return putting(catalog_.global_parameter(parameter.name), parameter);
}

Planner::Plan Planner::operator()(const ClearGlobalParameter& request) const {
  const GlobalParameterRecord* parameter = catalog_.global_parameter(request.name);
  if (parameter != nullptr) return Edit{.erased = {*parameter}};
  return not_found(fmt::format("no global parameter '{}'", request.name));
}

}  // namespace warren::definitions
