#pragma once

#include <span>
#include <string_view>

#include "definitions/value_rule.h"

// The keys that policies and declares may hold.
namespace warren::definitions {

struct PolicyKey {
  std::string_view name;
  ValueRule rule;
  std::string_view meaning;  // Completes "... is not a valid ".
  Scope scope = Scope::any;
  bool for_operators = false;
};

// Which queues compare an argument when they are declared again.
enum class Compared : std::uint8_t { always, on_quorum };

struct QueueArgument {
  std::string_view name;
  ValueRule rule;
  // RabbitMQ's words for a value that is too large or not among the choices; {} stands for it.
  std::string_view complaint;
  Scope scope = Scope::any;
  Compared compared = Compared::always;
};

std::span<const PolicyKey> policy_keys();
std::span<const QueueArgument> queue_arguments();

}  // namespace warren::definitions
