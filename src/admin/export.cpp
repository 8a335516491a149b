#include "admin/export.h"

#include "admin/json.h"
#include "admin/parameters.h"
#include "session/options.h"

namespace warren::admin {
namespace {

class Export {
 public:
  explicit Export(const definitions::Catalog& catalog) : catalog_(catalog) {
    for (const char* key : {"rabbit_version", "rabbitmq_version"}) {
      file_[key] = session::rabbitmq_version;
    }
    file_["product_name"] = "Warren";
    file_["product_version"] = WARREN_VERSION;
    for (const char* list : {"users", "vhosts", "permissions", "topic_permissions", "parameters",
                             "global_parameters", "policies", "queues", "exchanges", "bindings"}) {
      file_[list].emplace_array();
    }
    add_access();
    for (const auto* parameter : catalog.global_parameters()) {
      add("global_parameters", {{"name", parameter->name}, {"value", json_of(*parameter)}});
    }
    for (const auto* vhost : catalog.vhosts()) {
      add_vhost(*vhost);
      add_settings(vhost->name);
      add_topology(vhost->name);
    }
  }

  Export(const definitions::Catalog& catalog, const definitions::VhostRecord& vhost)
      : catalog_(catalog), omits_vhost_(true) {
    file_["rabbit_version"] = session::rabbitmq_version;
    for (const char* list : {"parameters", "policies", "queues", "exchanges", "bindings"}) {
      file_[list].emplace_array();
    }
    add_settings(vhost.name);
    add_topology(vhost.name);
  }

  std::string text() const { return json::serialize(file_); }

 private:
  void add(std::string_view list, json::object entry) {
    if (omits_vhost_) entry.erase("vhost");
    file_[list].get_array().emplace_back(std::move(entry));
  }

  void add_access() {
    for (const auto* user : catalog_.users()) add("users", json_of(*user, catalog_));
    for (const auto* grant : catalog_.permissions()) add("permissions", json_of(*grant));
    for (const auto* grant : catalog_.topic_permissions()) {
      add("topic_permissions", json_of(*grant));
    }
  }

  void add_vhost(const definitions::VhostRecord& vhost) {
    json::object metadata{{"description", vhost.description}, {"tags", json_strings(vhost.tags)}};
    if (vhost.default_queue_type != definitions::QueueType::classic) {
      metadata["default_queue_type"] = name_of(vhost.default_queue_type);
    }
    add("vhosts", {{"name", vhost.name}, {"metadata", std::move(metadata)}});
  }

  void add_settings(const std::string& vhost) {
    for (json::value& parameter : parameters_of(catalog_, vhost)) {
      add("parameters", std::move(parameter.get_object()));
    }
    for (const auto* policy : catalog_.policies(vhost)) {
      if (!policy->is_operator) add("policies", json_of(*policy));
    }
  }

  void add_topology(const std::string& vhost) {
    for (const auto* queue : catalog_.queues(vhost)) {
      const definitions::QueueRecord& record = queue->record;
      if (record.owner) continue;
      json::object arguments = json_of(record.arguments);
      // Otherwise the vhost's default would decide the type on import.
      if (catalog_.vhost(vhost)->default_queue_type != record.type) {
        arguments["x-queue-type"] = name_of(record.type);
      }
      add("queues", {{"name", record.name},
                     {"vhost", vhost},
                     {"type", name_of(record.type)},
                     {"durable", record.durable},
                     {"auto_delete", record.auto_delete},
                     {"arguments", std::move(arguments)}});
    }
    for (const auto* exchange : catalog_.exchanges(vhost)) {
      const definitions::ExchangeRecord& record = exchange->record;
      if (record.name.empty() || record.name.starts_with("amq.")) continue;
      add("exchanges", {{"name", record.name},
                        {"vhost", vhost},
                        {"type", name_of(record.type)},
                        {"durable", record.durable},
                        {"auto_delete", record.auto_delete},
                        {"internal", record.internal},
                        {"arguments", json_of(record.arguments)}});
    }
    for (const auto* binding : catalog_.bindings(vhost)) {
      if (!leads_to_exclusive_queue(*binding)) add("bindings", json_of(*binding));
    }
  }

  bool leads_to_exclusive_queue(const definitions::BindingRecord& binding) const {
    if (binding.destination_kind != definitions::ResourceKind::queue) return false;
    const definitions::Queue* queue = catalog_.queue(binding.vhost, binding.destination);
    return queue == nullptr || queue->record.owner.has_value();
  }

  const definitions::Catalog& catalog_;
  const bool omits_vhost_ = false;
  json::object file_;
};

}  // namespace

std::string export_definitions(const definitions::Catalog& catalog) {
  return Export(catalog).text();
}

std::string export_vhost_definitions(const definitions::Catalog& catalog,
                                     const std::string& vhost) {
  return Export(catalog, *catalog.vhost(vhost)).text();
}

}  // namespace warren::admin
