#include "definitions/declaration.h"

#include <fmt/core.h>

#include <array>

#include "definitions/equivalence.h"
#include "definitions/queue_settings.h"
#include "definitions/setting_keys.h"
#include "definitions/value_rule.h"
#include "routing/matcher.h"

namespace warren::definitions {

namespace {

constexpr auto ttl_max = static_cast<std::int64_t>(duration_ms_max);

constexpr auto queue_argument_table = std::to_array<QueueArgument>({
    {"x-expires", rule::between(1, ttl_max), "{{value_too_large,{}}}"},
    {"x-message-ttl", rule::between(0, ttl_max), "{{value_too_large,{}}}"},
    {"x-dead-letter-exchange", rule::name, "name_too_long"},
    {"x-dead-letter-routing-key", rule::name, "routing_key_too_long"},
    {"x-max-length", rule::count},
    {"x-max-length-bytes", rule::count},
    {"x-max-priority", rule::between(0, 255), "{{max_value_exceeded,{}}}"},
    {"x-overflow", rule::overflow, "invalid_overflow"},
    {"x-queue-mode", rule::queue_mode, "\"unsupported queue mode '{}'\""},
    {"x-queue-version", rule::between(1, 2), "\"unsupported queue version '{}'\""},
    {"x-single-active-consumer", rule::boolean},
    {"x-queue-type", rule::one_of("classic quorum"), "\"unsupported queue type '{}'\""},
    {"x-queue-master-locator", rule::anything},
    {"x-queue-leader-locator", rule::leader_locator, "invalid_queue_locator_arg", Scope::any,
     Compared::on_quorum},
    {"x-dead-letter-strategy", rule::dead_letter_strategy, "invalid_dlx_strategy", Scope::quorum,
     Compared::on_quorum},
    {"x-delivery-limit", rule::count, "", Scope::quorum, Compared::on_quorum},
    {"x-max-in-memory-bytes", rule::count, "", Scope::quorum, Compared::on_quorum},
    {"x-max-in-memory-length", rule::count, "", Scope::quorum, Compared::on_quorum},
    {"x-quorum-initial-group-size", rule::positive, "", Scope::quorum, Compared::on_quorum},
});

constexpr auto stream_arguments = std::to_array<std::string_view>(
    {"x-initial-cluster-size", "x-max-age", "x-stream-filter-size-bytes",
     "x-stream-max-segment-size-bytes"});

std::string complaint_about(const QueueArgument& argument, amqp::ValueView value) {
  const std::string_view type = amqp::name_of(value.type());
  if (argument.rule.kind == rule::Kind::integer) {
    const auto number = value.as_integer();
    if (!number) return fmt::format("\"expected integer, got {}\"", type);
    if (*number < 0) return fmt::format("{{value_negative,{}}}", *number);
    if (*number == 0) return "{value_zero,0}";
  } else if (argument.rule.kind == rule::Kind::boolean || !value.as_string()) {
    return fmt::format("{{unacceptable_type,{}}}", type);
  }
  return fmt::format(fmt::runtime(argument.complaint), value.to_text());
}

std::string describe(const QueueRecord& queue) {
  return definitions::describe(ResourceKind::queue, queue.vhost, queue.name);
}

amqp::Error invalid_argument(const QueueRecord& queue, std::string_view key, std::string_view why) {
  return precondition_failed(fmt::format("invalid arg '{}' for {}: {}", key, describe(queue), why));
}

amqp::Error foreign_argument(const QueueRecord& queue, std::string_view key) {
  return precondition_failed(fmt::format("invalid arg '{}' for {} of queue type rabbit_{}_queue",
                                         key, describe(queue), name_of(queue.type)));
}

// An argument that names an exchange must be a string.
Verdict check_names_exchange(const amqp::Table& arguments, std::string_view key,
                             std::string_view resource) {
  const auto value = arguments.find(key);
  if (!value || value->as_string()) return {};
  return precondition_failed(fmt::format("invalid type '{}' for arg '{}' in {}",
                                         amqp::name_of(value->type()), key, resource));
}

Verdict check_queue_arguments(const QueueRecord& queue) {
  const amqp::Table& arguments = queue.arguments;
  if (arguments.find_string("x-queue-type") == "stream") {
    return invalid_argument(queue, "x-queue-type",
                            "Warren does not support streams; use 'classic' or 'quorum'");
  }
  WARREN_TRY(check_names_exchange(arguments, "x-dead-letter-exchange", describe(queue)));
  for (const QueueArgument& argument : queue_argument_table) {
    const auto value = arguments.find(argument.name);
    if (!value) continue;
    if (argument.scope == Scope::quorum && queue.type != QueueType::quorum) {
      return foreign_argument(queue, argument.name);
    }
    if (!argument.rule.accepts(*value)) {
      return invalid_argument(queue, argument.name, complaint_about(argument, *value));
    }
  }
  for (const std::string_view key : stream_arguments) {
    if (arguments.contains(key)) return foreign_argument(queue, key);
  }
  if (arguments.contains("x-dead-letter-routing-key") &&
      !arguments.contains("x-dead-letter-exchange")) {
    return invalid_argument(queue, "x-dead-letter-routing-key", "routing_key_but_no_dlx_defined");
  }
  return {};
}

bool says_classic(const QueueRecord& queue) {
  const auto type = queue.arguments.find("x-queue-type");
  return !type || type->as_string() == "classic";
}

Verdict check_hash_source(const amqp::Table& arguments) {
  const auto header = arguments.find("hash-header");
  const auto property = arguments.find("hash-property");
  if (header && property) {
    return precondition_failed("hash-header and hash-property are mutually exclusive");
  }
  if (header && !header->as_string()) return precondition_failed("hash-header must be a string");
  if (property && !rule::one_of("correlation_id message_id timestamp").accepts(*property)) {
    return precondition_failed("Unsupported property: " + property->to_text());
  }
  return {};
}

Verdict check_headers_binding(const amqp::Table& arguments) {
  // Matching costs each of a binding's conditions times those that the message meets.
  constexpr std::size_t arguments_max = 256;
  const std::size_t count = arguments.size();
  if (count > arguments_max) {
    return precondition_failed(
        fmt::format("a binding to a headers exchange has {} arguments, and the most is {}", count,
                    arguments_max));
  }
  const auto mode = arguments.find("x-match");
  if (!mode || routing::headers_mode(arguments)) return {};
  if (!mode->as_string()) {
    return precondition_failed(
        fmt::format("Invalid x-match field type {} (value {}); expected longstr",
                    amqp::name_of(mode->type()), mode->to_text()));
  }
  return precondition_failed(fmt::format(
      "Invalid x-match field value <<\"{}\">>; expected all, any, all-with-x, or any-with-x",
      mode->to_text()));
}

Verdict check_hash_weight(std::string_view key) {
  const auto weight = routing::hash_weight(key);
  if (!weight) {
    return precondition_failed(fmt::format("The binding key must be an integer: <<\"{}\">>", key));
  }
  if (*weight < 1) return precondition_failed("The binding key must be greater than 0");
  return {};
}

}  // namespace

std::span<const QueueArgument> queue_arguments() {
  return queue_argument_table;
}

Verdict check_length(std::string_view what, std::string_view name) {
  if (name.size() <= name_bytes_max) return {};
  return precondition_failed(
      fmt::format("{} is {} bytes long; the limit is {}", what, name.size(), name_bytes_max));
}

Verdict check_not_reserved(ResourceKind kind, std::string_view name) {
  if (!name.starts_with("amq.")) return {};
  return refused(fmt::format("{} name '{}' contains reserved prefix 'amq.*'", name_of(kind), name));
}

Verdict check_new_queue(const QueueRecord& queue) {
  if (queue.name.empty()) return precondition_failed("a queue needs a name");
  WARREN_TRY(check_length("the queue's name", queue.name));
  WARREN_TRY(check_queue_arguments(queue));
  if (queue.type != QueueType::quorum) return {};

  const auto invalid = [&](std::string_view property) {
    return precondition_failed(
        fmt::format("invalid property '{}' for {}", property, describe(queue)));
  };
  if (queue.auto_delete) return invalid("auto-delete");
  if (queue.owner) return invalid("exclusive-owner");
  if (!queue.durable) return invalid("non-durable");
  return {};
}

Verdict check_same_queue(const QueueRecord& received, const QueueRecord& current) {
  if (received.owner != current.owner) return queue_locked(current.vhost, current.name);
  const Equivalence same(ResourceKind::queue, current.vhost, current.name);
  WARREN_TRY(same.flag("durable", received.durable, current.durable));
  WARREN_TRY(same.flag("auto_delete", received.auto_delete, current.auto_delete));
  for (const QueueArgument& argument : queue_argument_table) {
    if (argument.compared == Compared::on_quorum && current.type != QueueType::quorum) continue;
    if (argument.name == "x-queue-type" && says_classic(received) && says_classic(current))
      continue;
    WARREN_TRY(same.argument(argument.name, received.arguments, current.arguments));
  }
  return {};
}

Verdict check_new_exchange(const ExchangeRecord& exchange) {
  WARREN_TRY(check_not_reserved(ResourceKind::exchange, exchange.name));
  WARREN_TRY(check_length("the exchange's name", exchange.name));
  WARREN_TRY(check_names_exchange(exchange.arguments, "alternate-exchange",
                                  describe(ResourceKind::exchange, exchange.vhost, exchange.name)));
  const auto type = matching_type(exchange);
  if (!type) {
    return precondition_failed(
        "Invalid argument, 'x-delayed-type' must be an existing exchange type");
  }
  if (type == ExchangeType::delayed) {
    return precondition_failed(
        "Invalid argument, 'x-delayed-message' can't be used for 'x-delayed-type'");
  }
  return type == ExchangeType::consistent_hash ? check_hash_source(exchange.arguments) : Verdict();
}

Verdict check_same_exchange(const ExchangeRecord& received, const ExchangeRecord& current) {
  const Equivalence same(ResourceKind::exchange, current.vhost, current.name);
  WARREN_TRY(same.type(received.type, current.type));
  WARREN_TRY(same.flag("durable", received.durable, current.durable));
  WARREN_TRY(same.flag("auto_delete", received.auto_delete, current.auto_delete));
  WARREN_TRY(same.flag("internal", received.internal, current.internal));
  return same.argument("alternate-exchange", received.arguments, current.arguments);
}

Verdict check_binding(const BindingRecord& binding, const ExchangeRecord& source) {
  WARREN_TRY(check_length("the binding's key", binding.routing_key));
  const auto type = matching_type(source);
  if (type == ExchangeType::headers) return check_headers_binding(binding.arguments);
  if (type == ExchangeType::consistent_hash) return check_hash_weight(binding.routing_key);
  return {};
}

}  // namespace warren::definitions
