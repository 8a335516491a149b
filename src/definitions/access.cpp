#include "definitions/access.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "definitions/pattern.h"

namespace warren::definitions {

namespace {

bool permits(const Catalog& catalog, std::string_view source, std::string_view name) {
  if (source.empty()) return name.empty();
  const Pattern* pattern = catalog.pattern(source);
  return pattern != nullptr && pattern->found_in(name);
}

// Escaped, so that a user named ".*" gains nothing by it.
void append_literal(std::string_view text, std::string& pattern) {
  for (const char byte : text) {
    if (std::isalnum(static_cast<unsigned char>(byte)) == 0) pattern += '\\';
    pattern += byte;
  }
}

std::string expand_variables(std::string_view source, const TopicPermissionRecord& grant) {
  std::string expanded;
  const auto substitute = [&](std::string_view variable, std::string_view value) {
    if (!source.starts_with(variable)) return false;
    append_literal(value, expanded);
    source.remove_prefix(variable.size());
    return true;
  };
  while (!source.empty()) {
    if (substitute("{username}", grant.user) || substitute("{vhost}", grant.vhost)) continue;
    expanded += source.front();
    source.remove_prefix(1);
  }
  return expanded;
}

std::string_view pattern_for(const PermissionRecord& grant, Access access) {
  if (access == Access::configure) return grant.configure;
  return access == Access::write ? grant.write : grant.read;
}

amqp::Error not_allowed(std::string text) {
  return {amqp::ReplyCode::not_allowed, amqp::Closes::connection, std::move(text)};
}

}  // namespace

const UserRecord* authenticate(const Catalog& catalog, std::string_view user,
                               std::string_view password) {
  static const PasswordHash nobody;
  const UserRecord* found = catalog.user(user);
  return password_matches(found != nullptr ? found->password : nobody, password) ? found : nullptr;
}

bool has_tag(const UserRecord& user, std::string_view tag) {
  return std::find(user.tags.begin(), user.tags.end(), tag) != user.tags.end();
}

Verdict check_vhost_access(const Catalog& catalog, std::string_view user, std::string_view vhost) {
  if (catalog.vhost(vhost) == nullptr) return not_allowed(fmt::format("vhost {} not found", vhost));
  if (catalog.permission(user, vhost) != nullptr) return {};
  return not_allowed(fmt::format("access to vhost '{}' refused for user '{}'", vhost, user));
}

Verdict check_access(const Catalog& catalog, std::string_view user, std::string_view vhost,
                     ResourceKind kind, std::string_view name, Access access) {
  if (kind == ResourceKind::exchange && name.empty()) name = "amq.default";
  const PermissionRecord* grant = catalog.permission(user, vhost);
  if (grant != nullptr && permits(catalog, pattern_for(*grant, access), name)) return {};
  return access_refused(kind, vhost, name, user, access);
}

Verdict check_topic_access(const Catalog& catalog, std::string_view user,
                           const ExchangeRecord& exchange, std::string_view routing_key,
                           Access access) {
  if (exchange.type != ExchangeType::topic) return {};
  const auto* grant = catalog.topic_permission(user, exchange.vhost, exchange.name);
  if (grant == nullptr) return {};
  const std::string& source = access == Access::write ? grant->write : grant->read;
  const bool has_variables = source.find('{') != std::string::npos;
  if (has_variables ? permits(catalog, expand_variables(source, *grant), routing_key)
                    : permits(catalog, source, routing_key)) {
    return {};
  }
  return refused(fmt::format(
      "{} access to topic '{}' in {} refused for user '{}'", name_of(access), routing_key,
      describe(ResourceKind::exchange, exchange.vhost, exchange.name), user));
}

Verdict check_topic_access(const Catalog& catalog, std::string_view user, std::string_view vhost,
                           std::string_view exchange, std::string_view routing_key, Access access) {
  if (const Exchange* found = catalog.exchange(vhost, exchange)) {
    return check_topic_access(catalog, user, found->record, routing_key, access);
  }
  const ExchangeRecord coming{
      .vhost = std::string(vhost), .name = std::string(exchange), .type = ExchangeType::topic};
  return check_topic_access(catalog, user, coming, routing_key, access);
}

Verdict check_user_id(const Catalog& catalog, std::string_view user, std::string_view claimed) {
  if (claimed == user) return {};
  const UserRecord* record = catalog.user(user);
  if (record != nullptr && has_tag(*record, "impersonator")) return {};
  return precondition_failed(
      fmt::format("user_id property set to '{}' but authenticated user was '{}'", claimed, user));
}

Verdict check_restore_access(const Catalog& catalog, std::string_view user,
                             std::string_view vhost) {
  const UserRecord* record = catalog.user(user);
  if (record == nullptr || !has_tag(*record, "administrator")) {
    return refused(fmt::format("user '{}' needs the administrator tag to restore messages", user));
  }
  return check_access(catalog, user, vhost, ResourceKind::exchange, "", Access::write);
}

// That the name exists is not enough: a delete that is on its way would make the declare a new one.
Verdict check_outlet(const Catalog& catalog, std::string_view user, std::string_view vhost,
                     ResourceKind kind, std::string_view name, amqp::TableView arguments) {
  const bool is_queue = kind == ResourceKind::queue;
  const std::string_view key = is_queue ? "x-dead-letter-exchange" : "alternate-exchange";
  const std::optional<std::string_view> outlet = arguments.find_string(key);
  const auto has_it = [&](const auto* existing) {
    return existing != nullptr && existing->record.arguments.find_string(key) == outlet;
  };
  if (!outlet) return {};
  if (is_queue ? has_it(catalog.queue(vhost, name)) : has_it(catalog.exchange(vhost, name))) {
    return {};
  }
  WARREN_TRY(check_access(catalog, user, vhost, kind, name, Access::read));
  return check_access(catalog, user, vhost, ResourceKind::exchange, *outlet, Access::write);
}

Verdict check_owner(const QueueRecord& queue, const Owner& caller) {
  if (!queue.owner || *queue.owner == caller) return {};
  return queue_locked(queue.vhost, queue.name);
}

}  // namespace warren::definitions
