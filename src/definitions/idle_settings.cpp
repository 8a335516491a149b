#include "definitions/idle_settings.h"

#include <array>
#include <utility>

#include "definitions/setting_keys.h"

namespace warren::definitions {
namespace {

constexpr std::string_view one_storage = "every queue uses the same storage, with bounded memory";

constexpr auto idle_keys = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"queue-mode", one_storage},
    {"queue-version", one_storage},
    {"max-in-memory-length", one_storage},
    {"max-in-memory-bytes", one_storage},
    {"dead-letter-strategy", "dead-lettering is always at least once"},
    {"ha-sync-batch-size", "catch-up does not block the queue"},
});

}  // namespace

std::optional<std::string_view> why_policy_key_is_idle(std::string_view key) {
  for (const auto& [name, why] : idle_keys) {
    if (name == key) return why;
  }
  for (const PolicyKey& known : policy_keys()) {
    if (known.name == key && known.scope == Scope::stream) return "Warren has no streams";
  }
  return std::nullopt;
}

std::optional<std::string_view> why_argument_is_idle(std::string_view argument) {
  for (const QueueArgument& known : queue_arguments()) {
    if (known.name == argument) return why_policy_key_is_idle(argument.substr(2));
  }
  // These two are read, but like RabbitMQ, Warren neither checks nor compares them.
  if (argument == "x-consumer-timeout" || argument == "x-ha-policy") return std::nullopt;
  return "Warren does not know it";
}

}  // namespace warren::definitions
