#include "admin/parameters.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace warren::admin {
namespace {

using definitions::Limit;
using NamedLimits = std::array<std::pair<std::string_view, Limit>, 2>;

NamedLimits limits_open_to(Holder holder) {
  if (holder == Holder::vhost) {
    return {{{"max-connections", Limit::vhost_connections}, {"max-queues", Limit::vhost_queues}}};
  }
  return {{{"max-connections", Limit::user_connections}, {"max-channels", Limit::user_channels}}};
}

}  // namespace

json::object json_of(const definitions::UserRecord& user, const definitions::Catalog& catalog) {
  return {{"name", user.name},
          {"password_hash", to_base64(user.password)},
          {"hashing_algorithm", name_of(user.password.algorithm)},
          {"tags", json_strings(user.tags)},
          {"limits", limits_of(catalog, Holder::user, user.name)}};
}

json::object json_of(const definitions::BindingRecord& binding) {
  return {
      {"source", binding.source},           {"vhost", binding.vhost},
      {"destination", binding.destination}, {"destination_type", name_of(binding.destination_kind)},
      {"routing_key", binding.routing_key}, {"arguments", json_of(binding.arguments)}};
}

json::object json_of(const definitions::PermissionRecord& grant) {
  return {{"user", grant.user},
          {"vhost", grant.vhost},
          {"configure", grant.configure},
          {"write", grant.write},
          {"read", grant.read}};
}

json::object json_of(const definitions::TopicPermissionRecord& grant) {
  return {{"user", grant.user},
          {"vhost", grant.vhost},
          {"exchange", grant.exchange},
          {"write", grant.write},
          {"read", grant.read}};
}

json::object json_of(const definitions::PolicyRecord& policy) {
  return {{"vhost", policy.vhost},
          {"name", policy.name},
          {"pattern", policy.pattern},
          {"apply-to", name_of(policy.apply_to)},
          {"definition", json_of(policy.definition)},
          {"priority", policy.priority}};
}

json::value json_of(const definitions::GlobalParameterRecord& parameter) {
  if (parameter.is_text) return json::string(parameter.value);
  auto value = parse_json(parameter.value);
  return value ? std::move(*value) : json::value();
}

definitions::GlobalParameterRecord global_parameter_of(std::string name, const json::value& value) {
  return {std::move(name), value.is_string(),
          value.is_string() ? std::string(value.get_string()) : json::serialize(value)};
}

json::object limits_of(const definitions::Catalog& catalog, Holder holder, std::string_view name) {
  json::object limits;
  for (const auto& [key, limit] : limits_open_to(holder)) {
    if (const auto most = catalog.limit(limit, name)) limits[key] = *most;
  }
  return limits;
}

definitions::SetLimits no_limits(Holder holder, std::string name) {
  definitions::SetLimits lifted{std::move(name)};
  for (const auto& [key, limit] : limits_open_to(holder)) lifted.limits[limit] = std::nullopt;
  return lifted;
}

Result<definitions::SetLimits> read_limits(Holder holder, std::string name,
                                           const json::value& limits) {
  if (!limits.is_object()) {
    return Error{R"(limits must be a JSON object, such as {"max-connections":100})"};
  }
  const NamedLimits known = limits_open_to(holder);
  definitions::SetLimits wanted = no_limits(holder, std::move(name));
  if (holder == Holder::user) wanted.limits.clear();
  for (const auto& field : limits.get_object()) {
    const std::string_view key = field.key();
    const auto* const named =
        std::find_if(known.begin(), known.end(), [&](const auto& one) { return one.first == key; });
    if (named == known.end()) {
      return Error{fmt::format("there is no limit '{}', only {} and {}", key, known[0].first,
                               known[1].first)};
    }
    const std::int64_t* most = field.value().if_int64();
    if (most == nullptr) return Error{fmt::format("{} must be a whole number", key)};
    wanted.limits[named->second] = *most < 0 ? std::nullopt : std::optional<std::uint64_t>(*most);
  }
  return wanted;
}

json::array parameters_of(const definitions::Catalog& catalog, const std::string& vhost) {
  json::array parameters;
  const auto add = [&](std::string_view component, std::string_view name, json::object value) {
    parameters.emplace_back(json::object{
        {"vhost", vhost}, {"component", component}, {"name", name}, {"value", std::move(value)}});
  };
  if (json::object limits = limits_of(catalog, Holder::vhost, vhost); !limits.empty()) {
    add("vhost-limits", "limits", std::move(limits));
  }
  for (const auto* policy : catalog.policies(vhost)) {
    if (!policy->is_operator) continue;
    json::object value = json_of(*policy);
    value.erase("vhost");
    value.erase("name");
    add("operator_policy", policy->name, std::move(value));
  }
  return parameters;
}

}  // namespace warren::admin
