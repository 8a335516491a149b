#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

#include "amqp/table_view.h"

namespace warren::definitions {

inline constexpr std::size_t name_bytes_max = 255;

// Which queues a key is meant for.
enum class Scope : std::uint8_t { any, classic, quorum, stream };

// What the value of a queue argument or of a policy key may be.
struct ValueRule {
  enum class Kind : std::uint8_t { anything, integer, boolean, name, choice };
  Kind kind = Kind::anything;
  std::int64_t least = 0;
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  std::string_view choices;  // Separated by spaces.

  bool accepts(amqp::ValueView value) const;
};

namespace rule {

using Kind = ValueRule::Kind;
inline constexpr ValueRule anything;
inline constexpr ValueRule boolean{.kind = Kind::boolean};
inline constexpr ValueRule name{.kind = Kind::name};
inline constexpr ValueRule count{.kind = Kind::integer};
inline constexpr ValueRule positive{.kind = Kind::integer, .least = 1};

constexpr ValueRule between(std::int64_t least, std::int64_t most) {
  return {.kind = Kind::integer, .least = least, .most = most};
}
constexpr ValueRule one_of(std::string_view choices) {
  return {.kind = Kind::choice, .choices = choices};
}

inline constexpr ValueRule overflow = one_of("drop-head reject-publish reject-publish-dlx");
inline constexpr ValueRule queue_mode = one_of("default lazy");
inline constexpr ValueRule dead_letter_strategy = one_of("at-most-once at-least-once");
inline constexpr ValueRule leader_locator = one_of("client-local balanced random least-leaders");

}  // namespace rule

}  // namespace warren::definitions
