#pragma once

#include "definitions/catalog.h"
#include "replication/cluster_view.h"
#include "storage/store.h"

namespace warren::shard {

// Logs what the store has lost of a queue or of the definitions, and whether a replica has it.
void report_damage(LogId log, storage::Damage damage, const definitions::Catalog& catalog,
                   const replication::ClusterView& view, NodeId self);

// Whether an earlier boot of this node may have promised to keep some of the queue.
bool predates_boot(const definitions::QueueRecord& queue, const replication::ClusterView& view,
                   controller::Replica self);

}  // namespace warren::shard
