#include "admin/pids.h"

#include <fmt/core.h>

#include "config/text.h"

namespace warren::admin {

std::string node_name(NodeId node, const replication::ClusterView& view) {
  const controller::Member* member = view.member(node);
  return member != nullptr ? member->name : "unknown";
}

std::string pid_of(const definitions::Owner& connection, const replication::ClusterView& view,
                   std::uint16_t channel) {
  return fmt::format("<{}.{}.{}.{}>", node_name(connection.node.node, view),
                     raw(connection.node.incarnation), connection.connection, channel);
}

std::optional<definitions::Owner> parse_pid(std::string_view pid,
                                            const replication::ClusterView& view) {
  const auto parts = config::split(pid, '.');
  if (parts.size() < 4) return std::nullopt;
  const auto boot = config::parse_number(parts[parts.size() - 3], 0, UINT64_MAX);
  const auto number = config::parse_number(parts[parts.size() - 2], 0, UINT64_MAX);
  if (!boot || !number) return std::nullopt;
  for (const controller::Member& member : view.members()) {
    const definitions::Owner connection{{member.id, static_cast<Incarnation>(*boot)}, *number};
    if (pid_of(connection, view) == pid) return connection;
  }
  return std::nullopt;
}

}  // namespace warren::admin
