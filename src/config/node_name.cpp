#include "config/node_name.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "config/text.h"

namespace warren::config {
namespace {

bool is_name_part(std::string_view text) {
  constexpr std::size_t part_bytes_max = 100;
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  return !text.empty() && text.size() <= part_bytes_max && text.front() != '.' &&
         std::all_of(text.begin(), text.end(), allowed);
}

std::string own_host(const Environment& environment) {
  const std::string& host = environment.host_name;
  const bool long_names = environment.find("RABBITMQ_USE_LONGNAME") == "true";
  return long_names ? host : host.substr(0, host.find('.'));
}

}  // namespace

Result<NodeName> parse_node_name(std::string_view text, const Environment& environment) {
  NodeName name;
  std::string_view rest = text;
  if (const std::size_t colon = rest.rfind(':'); colon != std::string_view::npos) {
    const auto port = parse_port(rest.substr(colon + 1));
    if (!port) return Error{fmt::format("node name '{}': {}", text, port.error().message)};
    name.port = *port;
    rest = rest.substr(0, colon);
  }
  const std::string_view prefix = rest.substr(0, rest.find('@'));
  name.host = prefix == rest ? own_host(environment) : rest.substr(prefix.size() + 1);
  if (!is_name_part(prefix) || !is_name_part(name.host)) {
    return Error{fmt::format(
        "'{}' is not a node name: write name@host, each of up to 100 letters, digits, '-', '_' "
        "and '.'",
        text)};
  }
  name.full = fmt::format("{}@{}", prefix, name.host);
  return name;
}

Result<NodeName> own_node_name(const Environment& environment) {
  return parse_node_name(environment.find("RABBITMQ_NODENAME").value_or("rabbit"), environment);
}

Result<std::optional<std::uint16_t>> own_peer_port(const Environment& environment) {
  if (const auto text = environment.find("RABBITMQ_DIST_PORT")) {
    const auto port = parse_port(*text);
    if (!port) return Error{"RABBITMQ_DIST_PORT: " + port.error().message};
    return *port;
  }
  if (const auto text = environment.find("RABBITMQ_NODE_PORT")) {
    const auto port = parse_port(*text);
    if (!port) return Error{"RABBITMQ_NODE_PORT: " + port.error().message};
    if (*port > UINT16_MAX - peer_port_offset) {
      return Error{"RABBITMQ_NODE_PORT plus 20000 is not a port; set RABBITMQ_DIST_PORT too"};
    }
    return static_cast<std::uint16_t>(*port + peer_port_offset);
  }
  return std::nullopt;
}

}  // namespace warren::config
