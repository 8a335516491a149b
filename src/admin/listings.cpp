#include "admin/listings.h"

#include "admin/json.h"
#include "admin/parameters.h"

namespace warren::admin {
namespace {

template <class Permission>
bool is_asked_for(const Permission& permission, const Request& request) {
  const auto user = request.find("username");
  return user ? permission.user == *user : permission.vhost == request["vhost"];
}

json::object binding_row(const definitions::BindingRecord& binding) {
  return {{"source_name", binding.source},
          {"source_kind", "exchange"},
          {"destination_name", binding.destination},
          {"destination_kind", name_of(binding.destination_kind)},
          {"routing_key", binding.routing_key},
          {"arguments", typed_json_of(binding.arguments)}};
}

}  // namespace

Reply list_users(const definitions::Catalog& catalog) {
  json::array rows;
  for (const auto* user : catalog.users()) {
    rows.push_back(json::object{{"user", user->name}, {"tags", json_strings(user->tags)}});
  }
  return json::serialize(rows);
}

json::object json_of(const definitions::VhostRecord& vhost, const replication::ClusterView& view) {
  json::object states;
  for (const controller::Member& member : view.members()) {
    states[member.name] = view.is_up(member.id) ? "running" : "nodedown";
  }
  return {{"name", vhost.name},
          {"tracing", vhost.tracing},
          {"description", vhost.description},
          {"tags", json_strings(vhost.tags)},
          {"default_queue_type", name_of(vhost.default_queue_type)},
          {"cluster_state", states}};
}

Reply list_vhosts(const definitions::Catalog& catalog, const replication::ClusterView& view) {
  json::array rows;
  for (const auto* vhost : catalog.vhosts()) rows.push_back(json_of(*vhost, view));
  return json::serialize(rows);
}

Reply list_permissions(const definitions::Catalog& catalog, const Request& request) {
  json::array rows;
  for (const auto* permission : catalog.permissions()) {
    if (is_asked_for(*permission, request)) rows.push_back(json_of(*permission));
  }
  return json::serialize(rows);
}

Reply list_topic_permissions(const definitions::Catalog& catalog, const Request& request) {
  json::array rows;
  for (const auto* permission : catalog.topic_permissions()) {
    if (is_asked_for(*permission, request)) rows.push_back(json_of(*permission));
  }
  return json::serialize(rows);
}

Reply list_policies(const definitions::Catalog& catalog, const std::string& vhost,
                    bool of_operator) {
  json::array rows;
  for (const auto* policy : catalog.policies(vhost)) {
    if (policy->is_operator != of_operator) continue;
    rows.push_back(json_of(*policy));
  }
  return json::serialize(rows);
}

Reply list_exchanges(const definitions::Catalog& catalog, const std::string& vhost) {
  json::array rows;
  for (const auto* exchange : catalog.exchanges(vhost)) {
    const definitions::ExchangeRecord& record = exchange->record;
    rows.push_back(json::object{{"name", record.name},
                                {"type", name_of(record.type)},
                                {"durable", record.durable},
                                {"auto_delete", record.auto_delete},
                                {"internal", record.internal},
                                {"arguments", typed_json_of(record.arguments)},
                                {"policy", exchange->policy}});
  }
  return json::serialize(rows);
}

Reply list_bindings(const definitions::Catalog& catalog, const std::string& vhost) {
  json::array rows;
  for (const auto* queue : catalog.queues(vhost)) {
    const std::string& name = queue->record.name;
    rows.push_back(binding_row({.destination = name, .routing_key = name}));
  }
  for (const auto* binding : catalog.bindings(vhost)) rows.push_back(binding_row(*binding));
  return json::serialize(rows);
}

}  // namespace warren::admin
