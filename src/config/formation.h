#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warren::config {

// The cluster_formation.* keys: where a node with an empty data folder looks for its cluster.
struct Formation {
  enum class Backend : std::uint8_t { unnamed, classic_config, dns };

  Backend backend = Backend::unnamed;
  std::vector<std::string> nodes;
  std::string dns_hostname;
  std::string node_type = "disc";
  std::uint16_t size_least = 1;  // Fewer nodes than this found no cluster.

  // Their product is how long peers that cannot be reached are waited for.
  std::uint16_t retry_limit = 10;
  std::uint32_t retry_interval_ms = 1000;

  bool uses_dns() const {
    return backend == Backend::dns || (backend == Backend::unnamed && nodes.empty());
  }
  bool is_wanted() const { return uses_dns() ? !dns_hostname.empty() : !nodes.empty(); }
};

}  // namespace warren::config
