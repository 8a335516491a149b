#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "admin/json.h"
#include "definitions/catalog.h"
#include "definitions/request.h"

// Limits, parameters and other records in RabbitMQ's JSON forms.
namespace warren::admin {

enum class Holder : std::uint8_t { vhost, user };

json::object json_of(const definitions::UserRecord& user, const definitions::Catalog& catalog);
json::object json_of(const definitions::BindingRecord& binding);
json::object json_of(const definitions::PermissionRecord& grant);
json::object json_of(const definitions::TopicPermissionRecord& grant);
json::object json_of(const definitions::PolicyRecord& policy);
json::value json_of(const definitions::GlobalParameterRecord& parameter);
definitions::GlobalParameterRecord global_parameter_of(std::string name, const json::value& value);

// {"max-connections": 10}
json::object limits_of(const definitions::Catalog& catalog, Holder holder, std::string_view name);
// Lifts all of the holder's limits.
definitions::SetLimits no_limits(Holder holder, std::string name);
// A negative number lifts a limit. Limits that are not named are lifted for a vhost and kept for a
// user, as in RabbitMQ.
Result<definitions::SetLimits> read_limits(Holder holder, std::string name,
                                           const json::value& limits);

// What RabbitMQ keeps as a vhost's runtime parameters: its limits and operator policies.
json::array parameters_of(const definitions::Catalog& catalog, const std::string& vhost);

}  // namespace warren::admin
