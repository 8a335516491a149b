#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "client/uri.h"

namespace warren::migrate {

// One broker's two addresses.
struct Side {
  client::Uri amqp;
  client::Uri api;
};

struct Options {
  Side source;
  Side target;
  bool dry_run = false;
  bool skips_unsupported = false;
  bool brings_definitions = true;
  bool moves_messages = true;
  bool moves_despite_consumers = false;
  bool moves_despite_delivery_limits = false;
  bool is_verbose = false;
  std::vector<std::string> vhosts;  // Empty for all.
  std::string queue_pattern;
  std::uint16_t parallel = 8;
  std::uint16_t window = 1000;
  Duration patience = 120s;
};

// Empty once help has been printed. No error quotes a password.
Result<std::optional<Options>> parse_options(int argc, const char* const* argv);

}  // namespace warren::migrate
