#include <fmt/core.h>

#include <array>

#include "definitions/declaration.h"
#include "definitions/pattern.h"
#include "definitions/planning.h"
#include "definitions/policy.h"

namespace warren::definitions {

namespace {

struct StandardExchange {
  std::string_view name;
  ExchangeType type;
  bool internal = false;
};

constexpr auto standard_exchanges = std::to_array<StandardExchange>({
    {"", ExchangeType::direct},
    {"amq.direct", ExchangeType::direct},
    {"amq.fanout", ExchangeType::fanout},
    {"amq.headers", ExchangeType::headers},
    {"amq.match", ExchangeType::headers},
    {"amq.rabbitmq.trace", ExchangeType::topic, true},
    {"amq.topic", ExchangeType::topic},
});

Verdict check_patterns(std::initializer_list<std::string_view> sources) {
  for (const std::string_view source : sources) {
    const auto pattern = Pattern::compile(source);
    if (!pattern) return precondition_failed(pattern.error().message);
  }
  return {};
}

// Erases the permissions, of both kinds, that `selects` picks.
void erase_grants(const Catalog& catalog, Edit& edit, const auto& selects) {
  for (const PermissionRecord* grant : catalog.permissions()) {
    if (selects(*grant)) edit.erased.emplace_back(*grant);
  }
  for (const TopicPermissionRecord* grant : catalog.topic_permissions()) {
    if (selects(*grant)) edit.erased.emplace_back(*grant);
  }
}

void erase_limits(const Catalog& catalog, Edit& edit, const std::string& holder,
                  std::initializer_list<Limit> limits) {
  for (const Limit limit : limits) {
    if (catalog.limit(limit, holder)) edit.erased.emplace_back(LimitRecord{limit, holder});
  }
}

template <class Field>
Planner::Plan changing_user(const Catalog& catalog, std::string_view name, Field UserRecord::*field,
                            const Field& value) {
  const UserRecord* current = catalog.user(name);
  if (current == nullptr) return no_user(name);
  UserRecord user = *current;
  user.*field = value;
  return putting(current, user);
}

Result<QueueType, amqp::Error> parse_default_queue_type(std::string_view name) {
  if (name == "quorum") return QueueType::quorum;
  // RabbitMQ exports "undefined" for a vhost that has no default of its own.
  if (name == "classic" || name == "undefined") return QueueType::classic;
  return precondition_failed(
      fmt::format("the default queue type must be 'classic' or 'quorum', not '{}'", name));
}

}  // namespace

Planner::Plan Planner::operator()(const AddVhost& request) const {
  if (request.name.empty()) return precondition_failed("a virtual host needs a name");
  WARREN_TRY(check_length("the virtual host's name", request.name));
  const VhostRecord* current = catalog_.vhost(request.name);
  VhostRecord vhost = current != nullptr ? *current : VhostRecord{.name = request.name};
  if (request.description) vhost.description = *request.description;
  if (request.tags) vhost.tags = *request.tags;
  if (request.default_queue_type) {
    const auto type = parse_default_queue_type(*request.default_queue_type);
    WARREN_TRY(type);
    vhost.default_queue_type = *type;
  }

  Edit edit = putting(current, vhost);
  for (const StandardExchange& standard : standard_exchanges) {
    if (catalog_.exchange(vhost.name, standard.name) != nullptr) continue;
    edit.put.emplace_back(ExchangeRecord{.vhost = vhost.name,
                                         .name = std::string(standard.name),
                                         .type = standard.type,
                                         .durable = true,
                                         .internal = standard.internal});
  }
  return edit;
}

Planner::Plan Planner::operator()(const DeleteVhost& request) const {
  const std::string& vhost = request.name;
  WARREN_TRY(check_vhost(vhost));
  Edit edit{.erased = {*catalog_.vhost(vhost)}};
  erase_grants(catalog_, edit, [&](const auto& grant) { return grant.vhost == vhost; });
  erase_limits(catalog_, edit, vhost, {Limit::vhost_connections, Limit::vhost_queues});
  for (const PolicyRecord* policy : catalog_.policies(vhost)) edit.erased.emplace_back(*policy);
  for (const BindingRecord* binding : catalog_.bindings(vhost)) edit.erased.emplace_back(*binding);
  for (const Queue* queue : catalog_.queues(vhost)) edit.erased.emplace_back(queue->record);
  for (const Exchange* exchange : catalog_.exchanges(vhost)) {
    edit.erased.emplace_back(exchange->record);
    if (const Queue* waiting = catalog_.delay_queue(vhost, exchange->record.name)) {
      edit.erased.emplace_back(waiting->record);
    }
  }
  return edit;
}

Planner::Plan Planner::operator()(const SetTracing& request) const {
  WARREN_TRY(check_vhost(request.vhost));
  const VhostRecord* current = catalog_.vhost(request.vhost);
  VhostRecord vhost = *current;
  vhost.tracing = request.on;
  return putting(current, vhost);
}

Planner::Plan Planner::operator()(const AddUser& request) const {
  const UserRecord& user = request.user;
  if (user.name.empty()) return precondition_failed("a user needs a name");
  const UserRecord* current = catalog_.user(user.name);
  if (current != nullptr && !request.replace) {
    return precondition_failed(fmt::format("User \"{}\" already exists", user.name));
  }
  return putting(current, user);
}

Planner::Plan Planner::operator()(const DeleteUser& request) const {
  const UserRecord* user = catalog_.user(request.name);
  if (user == nullptr) return no_user(request.name);
  Edit edit{.erased = {*user}};
  erase_grants(catalog_, edit, [&](const auto& grant) { return grant.user == request.name; });
  erase_limits(catalog_, edit, request.name, {Limit::user_connections, Limit::user_channels});
  return edit;
}

Planner::Plan Planner::operator()(const ChangePassword& request) const {
  return changing_user(catalog_, request.user, &UserRecord::password, request.password);
}

Planner::Plan Planner::operator()(const ClearPassword& request) const {
  return changing_user(catalog_, request.user, &UserRecord::password, PasswordHash());
}

Planner::Plan Planner::operator()(const SetTags& request) const {
  return changing_user(catalog_, request.user, &UserRecord::tags, request.tags);
}

Planner::Plan Planner::operator()(const SetPermissions& request) const {
  const PermissionRecord& grant = request.permission;
  WARREN_TRY(check_user_and_vhost(grant.user, grant.vhost));
  WARREN_TRY(check_patterns({grant.configure, grant.write, grant.read}));
  return putting(catalog_.permission(grant.user, grant.vhost), grant);
}

Planner::Plan Planner::operator()(const ClearPermissions& request) const {
  WARREN_TRY(check_user_and_vhost(request.user, request.vhost));
  const PermissionRecord* grant = catalog_.permission(request.user, request.vhost);
  return grant == nullptr ? Edit{} : Edit{.erased = {*grant}};
}

Planner::Plan Planner::operator()(const SetTopicPermissions& request) const {
  const TopicPermissionRecord& grant = request.permission;
  WARREN_TRY(check_user_and_vhost(grant.user, grant.vhost));
  WARREN_TRY(check_patterns({grant.write, grant.read}));
  return putting(catalog_.topic_permission(grant.user, grant.vhost, grant.exchange), grant);
}

Planner::Plan Planner::operator()(const ClearTopicPermissions& request) const {
  WARREN_TRY(check_user_and_vhost(request.user, request.vhost));
  Edit edit;
  for (const TopicPermissionRecord* grant : catalog_.topic_permissions()) {
    if (grant->user != request.user || grant->vhost != request.vhost) continue;
    if (!request.exchange || grant->exchange == request.exchange) edit.erased.emplace_back(*grant);
  }
  return edit;
}

Planner::Plan Planner::operator()(const SetPolicy& request) const {
  const PolicyRecord& policy = request.policy;
  WARREN_TRY(check_vhost(policy.vhost));
  if (const Status valid = validate_policy(policy); !valid) {
    return precondition_failed("Validation failed: " + valid.error().message);
  }
  return putting(catalog_.policy(policy.vhost, policy.name, policy.is_operator), policy);
}

Planner::Plan Planner::operator()(const ClearPolicy& request) const {
  WARREN_TRY(check_vhost(request.vhost));
  const PolicyRecord* policy = catalog_.policy(request.vhost, request.name, request.is_operator);
  if (policy != nullptr) return Edit{.erased = {*policy}};
  return not_found(fmt::format("no {}policy '{}' in vhost '{}'",
                               request.is_operator ? "operator " : "", request.name,
                               request.vhost));
}

}  // namespace warren::definitions
