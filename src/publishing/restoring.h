#pragma once

#include <string>
#include <string_view>

// A passive queue.declare with this argument makes its channel publish straight into that queue.
// Exchange, routing key and properties are kept as given. See docs/migrating.md.
namespace warren::publishing {

inline constexpr std::string_view restore_argument = "x-warren-restore";
inline constexpr std::string_view restore_as_new = "new";
inline constexpr std::string_view restore_as_redelivered = "redelivered";

struct Restoring {
  std::string queue;
  bool as_redelivered = false;
};

}  // namespace warren::publishing
