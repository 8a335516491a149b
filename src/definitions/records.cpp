#include "definitions/records.h"

#include <array>

#include "base/codec.h"
#include "base/overloaded.h"
#include "definitions/spelling.h"

namespace warren::definitions {

namespace {

constexpr auto exchange_type_names = std::to_array<std::string_view>(
    {"direct", "fanout", "topic", "headers", "x-consistent-hash", "x-delayed-message"});
constexpr auto queue_type_names = std::to_array<std::string_view>({"classic", "quorum", "delayed"});
constexpr auto access_names = std::to_array<std::string_view>({"configure", "write", "read"});
constexpr auto apply_to_names = std::to_array<std::string_view>(
    {"all", "exchanges", "queues", "classic_queues", "quorum_queues", "streams"});

}  // namespace

std::string_view name_of(ExchangeType type) {
  return spell(exchange_type_names, type);
}

std::string_view name_of(QueueType type) {
  return spell(queue_type_names, type);
}

std::string_view name_of(ResourceKind kind) {
  return kind == ResourceKind::queue ? "queue" : "exchange";
}

std::string_view name_of(Access access) {
  return spell(access_names, access);
}

std::string_view name_of(ApplyTo apply_to) {
  return spell(apply_to_names, apply_to);
}

std::optional<ExchangeType> parse_exchange_type(std::string_view name) {
  return parse_spelling<ExchangeType>(exchange_type_names, name);
}

std::optional<ApplyTo> parse_apply_to(std::string_view name) {
  return parse_spelling<ApplyTo>(apply_to_names, name);
}

std::optional<ExchangeType> matching_type(const ExchangeRecord& exchange) {
  if (exchange.type != ExchangeType::delayed) return exchange.type;
  return parse_exchange_type(exchange.arguments.find_string("x-delayed-type").value_or(""));
}

std::string key_of(const Record& record) {
  std::string key;
  Encoder put(key);
  put(record.index());
  std::visit(
      Overloaded{
          [&](const VhostRecord& vhost) { put(vhost.name); },
          [&](const UserRecord& user) { put(user.name); },
          [&](const PermissionRecord& grant) { put(grant.user, grant.vhost); },
          [&](const TopicPermissionRecord& grant) { put(grant.user, grant.vhost, grant.exchange); },
          [&](const PolicyRecord& policy) { put(policy.vhost, policy.is_operator, policy.name); },
          [&](const ExchangeRecord& exchange) { put(exchange.vhost, exchange.name); },
          [&](const QueueRecord& queue) {
            put(queue.vhost, queue.type == QueueType::delayed, queue.name);
          },
          [&](const BindingRecord& binding) {
            put(binding.vhost, binding.source, binding.destination_kind, binding.destination,
                binding.routing_key, binding.arguments.bytes());
          },
          [&](const LimitRecord& limit) { put(limit.limit, limit.holder); },
          [&](const GlobalParameterRecord& parameter) { put(parameter.name); },
      },
      record);
  return key;
}

bool is_durable(const QueueRecord& queue) {
  return queue.durable && !queue.owner;
}

bool is_durable(const Record& record) {
  if (const auto* queue = std::get_if<QueueRecord>(&record)) return is_durable(*queue);
  if (const auto* exchange = std::get_if<ExchangeRecord>(&record)) return exchange->durable;
  if (const auto* binding = std::get_if<BindingRecord>(&record)) return binding->durable;
  return true;
}

}  // namespace warren::definitions
