#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace warren::session {

// The release of RabbitMQ that Warren behaves like, and announces itself as.
inline constexpr std::string_view rabbitmq_version = "3.13.7";

// The defaults are RabbitMQ's.
struct Options {
  std::string node_name = "rabbit@localhost";
  std::string cluster_name;  // Empty for the node's name.

  // Offered in connection.tune. Zero means none, or no limit.
  std::uint16_t heartbeat_seconds = 60;
  std::uint32_t frame_bytes_max = 131'072;
  std::uint16_t channels_max = 2047;

  std::uint64_t message_bytes_max = std::uint64_t{128} << 20;  // At most 512 MiB.
  std::uint32_t consumers_per_channel_max = 65'535;

  // RabbitMQ has none of these three. Each is for all of a shard's connections together.
  // Publishes that are not committed yet, and as much again for output.
  std::uint64_t flow_bytes = 256 << 20;
  // Messages too large for a connection's part of that, likewise for each direction.
  std::uint64_t large_bytes = 256 << 20;
  std::uint64_t transaction_bytes_max = std::uint64_t{1} << 30;
  Duration handshake_timeout = 10s;
  // How long a consumer may hold a message, unless its queue says otherwise. Zero for ever.
  Duration consumer_timeout = 30min;
  // Offered in this order. EXTERNAL is offered only over TLS.
  std::vector<std::string> mechanisms = {"PLAIN", "AMQPLAIN"};
  // These may log in only over a loopback address.
  std::vector<std::string> loopback_users = {"guest"};
  // Every connection must start with a PROXY header, whose addresses replace the socket's.
  bool proxy_protocol = false;
  // A secret from which made-up names follow. The server draws one for each shard at each start.
  std::string names_key;
};

}  // namespace warren::session
