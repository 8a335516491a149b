#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "config/environment.h"
#include "config/formation.h"
#include "config/logging.h"
#include "config/node_name.h"
#include "config/watermarks.h"
#include "config/web.h"
#include "definitions/queue_settings.h"
#include "runtime/listen_address.h"
#include "runtime/tls_options.h"
#include "session/options.h"

namespace warren::config {

inline constexpr std::uint16_t shard_count_max = 256;

// What a new cluster starts with.
struct FirstUser {
  std::string vhost = "/";
  std::string name = "guest";
  std::string password = "guest";
  std::vector<std::string> tags = {"administrator"};
  std::string configure = ".*";
  std::string write = ".*";
  std::string read = ".*";
};

struct Settings {
  NodeName node;
  runtime::ListenAddress peer_listener{.port = default_peer_port};
  std::map<std::string, runtime::ListenAddress> amqp_listeners;  // By their names in the file.
  std::map<std::string, runtime::ListenAddress> tls_listeners;
  runtime::TlsOptions tls;
  session::Options sessions;
  WebSettings web;
  FirstUser first_user;

  Formation formation;
  std::string data_folder;
  std::uint16_t shard_count = 1;
  std::optional<std::uint64_t> message_memory_bytes;  // For all shards together.
  std::uint64_t queue_memory_bytes = 0;               // For each shard.
  std::optional<std::uint64_t> message_bytes_max;     // As configured. `sessions` has the outcome.
  Watermarks watermarks;
  std::optional<std::uint64_t> total_memory_bytes;  // In place of what the system says.
  definitions::Locator default_locator = definitions::Locator::client_local;
  std::string definitions_path;  // A file or folder to import at each start; empty for none.

  LogSettings logs;

  std::vector<std::string> config_files;
  // For the operator: what was set and has no effect.
  std::vector<std::string> notices;
};

// Those that this process may run on, or fewer if its CPU quota could not keep them busy.
std::uint16_t usable_cores();

// Reads the files and then the variables, which win. It writes nothing. A `detached` node has no
// terminal, so it gets a log file by default.
Result<Settings> load_settings(const Environment& environment, bool detached = false);

}  // namespace warren::config
