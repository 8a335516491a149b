#pragma once

#include <memory>

#include "admin/request.h"
#include "queue/gateway.h"
#include "registry/registry.h"
#include "replication/cluster_view.h"

namespace warren::admin {

// One shard's ways into the cluster.
struct Broker {
  registry::Registry& registry;
  queue::Gateway& gateway;
  const replication::ClusterView& view;
};

// Carries out a command on the definitions or a queue. Call it on the broker's shard, where the
// call is then answered, at once or later.
void carry_out(const Broker& broker, const std::shared_ptr<Call>& call);

}  // namespace warren::admin
