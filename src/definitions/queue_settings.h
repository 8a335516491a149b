#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "definitions/records.h"

namespace warren::definitions {

// Ten years, RabbitMQ's limit on a TTL. It fits a Duration with room to spare.
inline constexpr std::uint64_t duration_ms_max = 315'360'000'000;

enum class Overflow : std::uint8_t { drop_head, reject_publish, reject_publish_dlx };
enum class MirrorMode : std::uint8_t { none, all, exactly, nodes };

// Where a new queue's primary goes.
enum class Locator : std::uint8_t { client_local, fewest_primaries, random };

// By any of RabbitMQ's names: "min-masters", "balanced" and "least-leaders" are one.
std::optional<Locator> parse_locator(std::string_view name);

struct Mirroring {
  MirrorMode mode = MirrorMode::none;
  std::uint32_t count = 0;         // For `exactly`; it includes the primary.
  std::vector<std::string> nodes;  // For `nodes`.
  bool manual_sync = false;
  // Whether a replica that is not in sync may take over when no other can.
  bool promote_on_failure = false;
  bool promote_on_shutdown = false;
  friend bool operator==(const Mirroring&, const Mirroring&) = default;
};

// What a queue's arguments, policy and operator policy come to. Durations are cut to
// `duration_ms_max`.
struct QueueSettings {
  QueueType type = QueueType::classic;
  std::optional<std::uint64_t> message_ttl_ms;
  std::optional<std::uint64_t> expires_ms;
  std::optional<std::uint64_t> max_length;
  std::optional<std::uint64_t> max_length_bytes;
  std::optional<std::uint64_t> delivery_limit;
  std::optional<std::uint64_t> consumer_timeout_ms;
  Overflow overflow = Overflow::drop_head;
  std::optional<std::string> dead_letter_exchange;
  std::optional<std::string> dead_letter_routing_key;
  std::uint8_t max_priority = 0;  // Zero for a queue without priorities.
  bool single_active_consumer = false;
  Mirroring mirroring;
  std::optional<Locator> locator;
  std::string policy;  // The names of the policies that apply; empty for none.
  std::string operator_policy;
  friend bool operator==(const QueueSettings&, const QueueSettings&) = default;
};

// Either policy may be null, here and below.
QueueSettings settings_of(const QueueRecord& queue, const PolicyRecord* policy,
                          const PolicyRecord* operator_policy);

// The two definitions merged: the lower limit, the wider mirroring, or else the operator's value.
amqp::Table effective_definition(const PolicyRecord* policy, const PolicyRecord* operator_policy);

}  // namespace warren::definitions
