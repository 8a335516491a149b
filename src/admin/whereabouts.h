#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/contains.h"
#include "definitions/catalog.h"
#include "replication/cluster_view.h"

namespace warren::admin {

// Where a queue lives, by node names.
struct Whereabouts {
  std::string_view state;
  std::vector<std::string> primary;  // None while it is down or failing over.
  std::vector<std::string> mirrors;
  std::vector<std::string> mirrors_in_sync;
  std::vector<std::string> members;  // With those that are down.
  std::vector<std::string> online;
  std::size_t wanted_copies = 0;
  std::size_t copies_needed = 0;  // With fewer in sync, it takes no messages.
  Epoch epoch{};
  std::vector<NodeId> heirs;  // The mirrors to which its primary could move now.

  std::size_t in_sync_copies() const { return primary.size() + mirrors_in_sync.size(); }
  bool is_in_sync_on(const std::string& node) const {
    return contains(primary, node) || contains(mirrors_in_sync, node);
  }
  // Without that node, too few copies would be in sync.
  bool depends_on(const std::string& node) const {
    return is_in_sync_on(node) && in_sync_copies() <= copies_needed;
  }
};

// As far as the view tells: running, minority, failing_over or down.
std::string_view state_of(const definitions::Queue& queue, const replication::ClusterView& view);

Whereabouts whereabouts_of(const definitions::Queue& queue, const replication::ClusterView& view);

}  // namespace warren::admin
