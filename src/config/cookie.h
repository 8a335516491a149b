#pragma once

#include <string>

#include "base/result.h"
#include "config/environment.h"

// The secret that a cluster's nodes and their command line share: RABBITMQ_ERLANG_COOKIE, or else
// .erlang.cookie in $HOME, or else in /var/lib/rabbitmq. A file that others can use is refused.
namespace warren::config {

// The size of the one that Erlang makes.
inline constexpr std::size_t safe_cookie_size_min = 20;

// The file's path, or the variable's name.
std::string cookie_source(const Environment& environment);
Result<std::string> read_cookie(const Environment& environment);
// Nodes that start at the same moment end up with the same one.
Result<std::string> read_or_make_cookie(const Environment& environment);

}  // namespace warren::config
