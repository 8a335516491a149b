#include "definitions/policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "definitions/setting_keys.h"
#include "definitions/value_rule.h"

namespace warren::definitions {

namespace {

constexpr ValueRule promotion = rule::one_of("when-synced always");
constexpr ValueRule master_locator = rule::one_of("client-local min-masters random");

constexpr auto policy_key_table = std::to_array<PolicyKey>({
    {"alternate-exchange", rule::name, "alternate exchange name"},
    {"consumer-timeout", rule::count, "consumer timeout"},
    {"dead-letter-exchange", rule::name, "dead letter exchange name"},
    {"dead-letter-routing-key", rule::name, "dead letter routing key"},
    {"expires", rule::positive, "queue expiry", Scope::any, true},
    {"max-length", rule::count, "maximum length", Scope::any, true},
    {"max-length-bytes", rule::count, "maximum length in bytes", Scope::any, true},
    {"message-ttl", rule::count, "message TTL", Scope::any, true},
    {"overflow", rule::overflow, "overflow value", Scope::any, true},
    {"queue-version", rule::between(1, 2), "queue-version value", Scope::any, true},

    {"ha-mode", rule::one_of("all exactly nodes"), "ha-mode value", Scope::classic, true},
    {"ha-params", rule::anything, "", Scope::classic, true},
    {"ha-promote-on-failure", promotion, "ha-promote-on-failure value", Scope::classic},
    {"ha-promote-on-shutdown", promotion, "ha-promote-on-shutdown value", Scope::classic},
    {"ha-sync-batch-size", rule::positive, "ha-sync-batch-size", Scope::classic},
    {"ha-sync-mode", rule::one_of("automatic manual"), "ha-sync-mode value", Scope::classic, true},
    {"queue-master-locator", master_locator, "queue master locator value", Scope::classic},
    {"queue-mode", rule::queue_mode, "queue-mode value", Scope::classic},

    {"dead-letter-strategy", rule::dead_letter_strategy, "dead letter strategy", Scope::quorum},
    {"delivery-limit", rule::count, "delivery limit", Scope::quorum, true},
    {"max-in-memory-bytes", rule::count, "maximum memory in bytes", Scope::quorum, true},
    {"max-in-memory-length", rule::count, "maximum length in memory", Scope::quorum, true},
    {"queue-leader-locator", rule::leader_locator, "queue leader locator value", Scope::quorum},
    {"target-group-size", rule::positive, "target group size", Scope::quorum, true},

    {"initial-cluster-size", rule::count, "cluster size", Scope::stream},
    {"max-age", rule::name, "max age", Scope::stream},
    {"stream-filter-size-bytes", rule::between(16, 255), "filter size", Scope::stream},
    {"stream-max-segment-size-bytes", rule::count, "segment size", Scope::stream},
});

const PolicyKey* find_policy_key(std::string_view name) {
  const auto* found = std::find_if(policy_key_table.begin(), policy_key_table.end(),
                                   [&](const PolicyKey& key) { return key.name == name; });
  return found == policy_key_table.end() ? nullptr : found;
}

// Quoted if it is text, so that "2" is told from 2.
std::string shown(amqp::ValueView value) {
  return value.as_string() ? fmt::format("\"{}\"", value.to_text()) : value.to_text();
}

Status validate_policy_field(const amqp::FieldView& field, bool is_operator) {
  if (field.key.starts_with("federation-")) {
    return Error{fmt::format("'{}' cannot be honoured: Warren has no federation", field.key)};
  }
  const PolicyKey* key = find_policy_key(field.key);
  if (key == nullptr || (is_operator && !key->for_operators)) {
    return Error{fmt::format("[{{\"{}\",{}}}] are not recognised {}policy settings", field.key,
                             shown(field.value), is_operator ? "operator " : "")};
  }
  if (!key->rule.accepts(field.value)) {
    const std::string_view choices = key->rule.choices;
    return Error{fmt::format("{} is not a valid {}{}{}", shown(field.value), key->meaning,
                             choices.empty() ? "" : "; choose from: ", choices)};
  }
  return {};
}

Status validate_node_list(amqp::ValueView params) {
  const auto nodes = params.as_array();
  if (!nodes) return Error{fmt::format("ha-mode=\"nodes\" takes a list, {} given", shown(params))};
  if (nodes->empty()) return Error{"ha-mode=\"nodes\" list must be non-empty"};
  for (const amqp::ValueView node : *nodes) {
    if (node.as_string()) continue;
    return Error{
        fmt::format("ha-mode=\"nodes\" takes a list of strings, {} was not a string", shown(node))};
  }
  return {};
}

Status validate_mirroring(const amqp::Table& definition) {
  const auto mode = definition.find_string("ha-mode");
  const auto params = definition.find("ha-params");
  if (!mode) {
    for (const amqp::FieldView& field : definition) {
      if (!field.key.starts_with("ha-")) continue;
      return Error{fmt::format("ha-mode must be specified to specify {}", field.key)};
    }
    return {};
  }
  if (mode == "all") return params ? Error{"ha-mode=\"all\" does not take parameters"} : Status();
  if (!params) return Error{fmt::format("ha-mode=\"{}\" needs ha-params", *mode)};
  if (mode == "nodes") return validate_node_list(*params);
  if (rule::positive.accepts(*params)) return {};
  return Error{
      fmt::format("ha-mode=\"exactly\" takes an integer greater than 0, {} given", shown(*params))};
}

bool has_key_for(const amqp::Table& definition, Scope scope) {
  for (const amqp::FieldView& field : definition) {
    const PolicyKey* key = find_policy_key(field.key);
    if (key != nullptr && key->scope == scope) return true;
  }
  return false;
}

// As in RabbitMQ, a queue passes over a policy that was written for another type of queue. So a
// delivery-limit policy does not displace the one that mirrors a classic queue.
bool suits(const PolicyRecord& policy, Scope own) {
  const bool classic = own == Scope::classic;
  const ApplyTo named = classic ? ApplyTo::classic_queues : ApplyTo::quorum_queues;
  if (policy.apply_to == named) return true;
  if (policy.apply_to != ApplyTo::all && policy.apply_to != ApplyTo::queues) return false;
  if (has_key_for(policy.definition, Scope::stream)) return false;
  return has_key_for(policy.definition, own) ||
         !has_key_for(policy.definition, classic ? Scope::quorum : Scope::classic);
}

}  // namespace

std::span<const PolicyKey> policy_keys() {
  return policy_key_table;
}

Status validate_policy(const PolicyRecord& policy) {
  if (policy.name.empty()) return Error{"a policy needs a name"};
  WARREN_TRY(Pattern::compile(policy.pattern));
  if (policy.is_operator && policy.apply_to == ApplyTo::exchanges) {
    return Error{"an operator policy applies only to queues"};
  }
  if (policy.definition.empty()) return Error{"no policy provided"};
  std::set<std::string_view> seen;
  for (const amqp::FieldView& field : policy.definition) {
    WARREN_TRY(validate_policy_field(field, policy.is_operator));
    if (!seen.insert(field.key).second) {
      return Error{fmt::format("'{}': duplicate keys not allowed", field.key)};
    }
  }
  return validate_mirroring(policy.definition);
}

void PolicySet::put(PolicyRecord policy) {
  erase(policy.name, policy.is_operator);
  Entry entry{
      .for_exchanges = policy.apply_to == ApplyTo::all || policy.apply_to == ApplyTo::exchanges,
      .for_classic = suits(policy, Scope::classic),
      .for_quorum = suits(policy, Scope::quorum),
  };
  if (auto pattern = Pattern::compile(policy.pattern)) entry.pattern = std::move(*pattern);
  const auto place = std::partition_point(entries_.begin(), entries_.end(), [&](const Entry& held) {
    return std::tie(policy.priority, held.record.name) <
           std::tie(held.record.priority, policy.name);
  });
  entry.record = std::move(policy);
  entries_.insert(place, std::move(entry));
}

void PolicySet::erase(std::string_view name, bool is_operator) {
  std::erase_if(entries_, [&](const Entry& entry) {
    return entry.record.name == name && entry.record.is_operator == is_operator;
  });
}

const PolicyRecord* PolicySet::find(std::string_view name, bool is_operator) const {
  for (const Entry& entry : entries_) {
    if (entry.record.name == name && entry.record.is_operator == is_operator) return &entry.record;
  }
  return nullptr;
}

std::vector<const PolicyRecord*> PolicySet::list() const {
  std::vector<const PolicyRecord*> policies;
  policies.reserve(entries_.size());
  for (const Entry& entry : entries_) policies.push_back(&entry.record);
  std::sort(policies.begin(), policies.end(), [](const auto* left, const auto* right) {
    return std::tie(left->name, left->is_operator) < std::tie(right->name, right->is_operator);
  });
  return policies;
}

const PolicyRecord* PolicySet::for_exchange(std::string_view name) const {
  return name.empty() ? nullptr : first_match(&Entry::for_exchanges, name, false);
}

const PolicyRecord* PolicySet::for_queue(const QueueRecord& queue, bool is_operator) const {
  if (queue.type == QueueType::delayed) return nullptr;
  return first_match(queue.type == QueueType::quorum ? &Entry::for_quorum : &Entry::for_classic,
                     queue.name, is_operator);
}

const PolicyRecord* PolicySet::first_match(bool Entry::*kind, std::string_view name,
                                           bool is_operator) const {
  for (const Entry& entry : entries_) {
    if (entry.record.is_operator != is_operator || !(entry.*kind)) continue;
    if (entry.pattern && entry.pattern->found_in(name)) return &entry.record;
  }
  return nullptr;
}

}  // namespace warren::definitions
