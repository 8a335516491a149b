#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "definitions/catalog.h"
#include "replication/cluster_view.h"

// Answers "can I stop this node now?".
namespace warren::admin {

struct QueueAtRisk {
  std::string vhost;
  std::string name;
  std::size_t in_sync_copies = 0;  // On running nodes.
  std::size_t wanted_copies = 0;
};

// The lists are in order of vhost and name, and leave out exclusive queues.
struct StopRisks {
  std::vector<QueueAtRisk> short_of_copies;  // Wherever they are.
  std::vector<QueueAtRisk> would_stop;       // Without the node, too few copies are in sync.
  bool is_last_disc_node = false;            // The others could not change durable definitions.
};

bool is_last_disc_node(const replication::ClusterView& view, NodeId node);
StopRisks stop_risks(const definitions::Catalog& catalog, const replication::ClusterView& view,
                     NodeId node);

// Whether a queue that had all its copies on forgotten nodes has yet to be deleted.
bool has_abandoned_queue(const definitions::Catalog& catalog, const replication::ClusterView& view);

}  // namespace warren::admin
