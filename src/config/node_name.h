#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "config/environment.h"

namespace warren::config {

inline constexpr std::uint16_t default_amqp_port = 5672;
inline constexpr std::uint16_t peer_port_offset = 20'000;
inline constexpr std::uint16_t default_peer_port = default_amqp_port + peer_port_offset;

struct NodeName {
  std::string full;  // "rabbit@host", which is also safe as a file's name.
  std::string host;
  std::optional<std::uint16_t> port;  // The peer port, if it was written after the host.
};

// Takes "rabbit", "rabbit@host" or "rabbit@host:port". The first means this machine.
Result<NodeName> parse_node_name(std::string_view text, const Environment& environment);
// RABBITMQ_NODENAME, or "rabbit" on this machine.
Result<NodeName> own_node_name(const Environment& environment);
// The peer port that the variables give this machine's node, if they give one.
Result<std::optional<std::uint16_t>> own_peer_port(const Environment& environment);

}  // namespace warren::config
