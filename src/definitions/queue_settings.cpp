#include "definitions/queue_settings.h"

#include <algorithm>
#include <array>
#include <limits>

#include "definitions/spelling.h"

namespace warren::definitions {

namespace {

constexpr std::uint64_t quorum_group_size_default = 3;
constexpr auto overflow_names =
    std::to_array<std::string_view>({"drop-head", "reject-publish", "reject-publish-dlx"});
constexpr auto mirror_mode_names = std::to_array<std::string_view>({"", "all", "exactly", "nodes"});

std::optional<std::uint64_t> find_count(const amqp::Table& table, std::string_view key) {
  const auto number = table.find_integer(key);
  if (!number || *number < 0) return std::nullopt;
  return static_cast<std::uint64_t>(*number);
}

template <class Small>
Small capped(std::uint64_t number) {
  return static_cast<Small>(std::min<std::uint64_t>(number, std::numeric_limits<Small>::max()));
}

std::optional<std::uint64_t> as_duration(std::optional<std::uint64_t> milliseconds) {
  if (!milliseconds) return std::nullopt;
  return std::min(*milliseconds, duration_ms_max);
}

Mirroring mirroring_in(const amqp::Table& definition) {
  const std::string_view mode = definition.find_string("ha-mode").value_or("");
  Mirroring mirroring{
      .mode = parse_spelling<MirrorMode>(mirror_mode_names, mode).value_or(MirrorMode::none),
      .manual_sync = definition.find_string("ha-sync-mode") == "manual",
      .promote_on_failure = definition.find_string("ha-promote-on-failure") == "always",
      .promote_on_shutdown = definition.find_string("ha-promote-on-shutdown") == "always",
  };
  const amqp::ValueView params = definition.find("ha-params").value_or(amqp::ValueView());
  if (mirroring.mode == MirrorMode::exactly) {
    mirroring.count = capped<std::uint32_t>(find_count(definition, "ha-params").value_or(1));
  } else if (mirroring.mode == MirrorMode::nodes) {
    for (const amqp::ValueView node : params.as_array().value_or(amqp::ArrayView())) {
      mirroring.nodes.emplace_back(node.as_string().value_or(""));
    }
  }
  return mirroring;
}

// Orders mirroring as RabbitMQ does: all, then exactly, then nodes, and then by the number of
// copies.
std::pair<int, std::size_t> breadth_of(const amqp::Table& definition) {
  const Mirroring mirroring = mirroring_in(definition);
  if (mirroring.mode == MirrorMode::all) return {3, 0};
  if (mirroring.mode == MirrorMode::exactly) return {2, mirroring.count};
  return {mirroring.mode == MirrorMode::nodes ? 1 : 0, mirroring.nodes.size()};
}

bool operator_value_wins(const amqp::FieldView& imposed, const amqp::Table& definition) {
  const auto own = definition.find_integer(imposed.key);
  const auto limit = imposed.value.as_integer();
  if (!own || !limit || imposed.key == "queue-version") return true;
  return imposed.key == "target-group-size" ? *limit > *own : *limit < *own;
}

// RabbitMQ prefers the argument on a classic queue, and the policy on a quorum queue.
Overflow overflow_of(const QueueRecord& queue, const amqp::Table& definition) {
  const auto declared = queue.arguments.find_string("x-overflow");
  const auto imposed = definition.find_string("overflow");
  const auto chosen =
      !declared || (imposed && queue.type == QueueType::quorum) ? imposed : declared;
  return parse_spelling<Overflow>(overflow_names, chosen.value_or(""))
      .value_or(Overflow::drop_head);
}

Mirroring mirroring_of(const QueueRecord& queue, const amqp::Table& definition) {
  if (queue.owner) return {};
  if (queue.type == QueueType::delayed) return {.mode = MirrorMode::all};
  if (queue.type == QueueType::quorum) {
    const auto size = std::max(find_count(queue.arguments, "x-quorum-initial-group-size"),
                               find_count(definition, "target-group-size"));
    return {.mode = MirrorMode::exactly,
            .count = capped<std::uint32_t>(size.value_or(quorum_group_size_default))};
  }
  if (!definition.contains("ha-mode") && queue.arguments.find_string("x-ha-policy") == "all") {
    return {.mode = MirrorMode::all};
  }
  return mirroring_in(definition);
}

}  // namespace

std::optional<Locator> parse_locator(std::string_view name) {
  if (name == "client-local") return Locator::client_local;
  if (name == "random") return Locator::random;
  if (name == "min-masters" || name == "balanced" || name == "least-leaders")
    return Locator::fewest_primaries;
  return std::nullopt;
}

amqp::Table effective_definition(const PolicyRecord* policy, const PolicyRecord* operator_policy) {
  amqp::Table merged = policy != nullptr ? policy->definition : amqp::Table();
  if (operator_policy == nullptr) return merged;

  const bool mirrors_wider = breadth_of(operator_policy->definition) >= breadth_of(merged);
  if (mirrors_wider) merged.erase("ha-params");
  for (const amqp::FieldView& imposed : operator_policy->definition) {
    const bool is_placement = imposed.key == "ha-mode" || imposed.key == "ha-params";
    if (is_placement ? mirrors_wider : operator_value_wins(imposed, merged)) {
      merged.set(imposed.key, imposed.value);
    }
  }
  return merged;
}

QueueSettings settings_of(const QueueRecord& queue, const PolicyRecord* policy,
                          const PolicyRecord* operator_policy) {
  const amqp::Table definition = effective_definition(policy, operator_policy);
  const amqp::Table& arguments = queue.arguments;
  // Each takes an argument's name; without its "x-", that is the policy's key.
  const auto lower = [&](std::string_view argument) {
    const auto declared = find_count(arguments, argument);
    const auto imposed = find_count(definition, argument.substr(2));
    return declared && imposed ? std::min(declared, imposed) : std::max(declared, imposed);
  };
  // On a quorum queue, RabbitMQ lets a policy lengthen the expiry too.
  const bool policy_sets_expiry = queue.type == QueueType::quorum && definition.contains("expires");
  const auto expires = policy_sets_expiry ? find_count(definition, "expires") : lower("x-expires");
  const auto declared_first = [&](std::string_view argument) {
    const auto declared = arguments.find_string(argument);
    return std::optional<std::string>(declared ? declared
                                               : definition.find_string(argument.substr(2)));
  };

  const auto leader_locator = declared_first("x-queue-leader-locator");
  const auto locator = leader_locator ? leader_locator : declared_first("x-queue-master-locator");

  return {
      .type = queue.type,
      .message_ttl_ms = as_duration(lower("x-message-ttl")),
      .expires_ms = as_duration(expires),
      .max_length = lower("x-max-length"),
      .max_length_bytes = lower("x-max-length-bytes"),
      .delivery_limit = lower("x-delivery-limit"),
      .consumer_timeout_ms = as_duration(lower("x-consumer-timeout")),
      .overflow = overflow_of(queue, definition),
      .dead_letter_exchange = declared_first("x-dead-letter-exchange"),
      .dead_letter_routing_key = declared_first("x-dead-letter-routing-key"),
      .max_priority = capped<std::uint8_t>(find_count(arguments, "x-max-priority").value_or(0)),
      .single_active_consumer = arguments.find_bool("x-single-active-consumer").value_or(false),
      .mirroring = mirroring_of(queue, definition),
      .locator = parse_locator(locator.value_or("")),
      .policy = policy != nullptr ? policy->name : "",
      .operator_policy = operator_policy != nullptr ? operator_policy->name : "",
  };
}

}  // namespace warren::definitions
