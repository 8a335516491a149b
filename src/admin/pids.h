#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "definitions/records.h"
#include "replication/cluster_view.h"

// Connections and channels are named like Erlang's processes: <node.boot.connection.channel>.
namespace warren::admin {

std::string node_name(NodeId node, const replication::ClusterView& view);
std::string pid_of(const definitions::Owner& connection, const replication::ClusterView& view,
                   std::uint16_t channel = 0);
// Empty unless it is a connection's pid on one of the cluster's nodes.
std::optional<definitions::Owner> parse_pid(std::string_view pid,
                                            const replication::ClusterView& view);

}  // namespace warren::admin
