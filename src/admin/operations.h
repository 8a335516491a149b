#pragma once

#include <memory>

#include "admin/request.h"
#include "queue/gateway.h"
#include "registry/registry.h"
#include "replication/cluster_view.h"

namespace warren::shard {
class Shard;
}

namespace warren::admin {

// One shard's ways into the cluster.
struct Broker {
  registry::Registry& registry;
  queue::Gateway& gateway;
  const replication::ClusterView& view;
  shard::Shard& shard;
  NodeId node{};
};

// Carries out a command on the definitions or a queue. Call it on the broker's shard, where the
// call is then answered, at once or later.
void carry_out(const Broker& broker, const std::shared_ptr<Call>& call);

// Answers the call once the change has taken effect everywhere, or has been refused.
void submit(registry::Registry& registry, const std::shared_ptr<Call>& call,
            definitions::Request change, std::string_view message = "");

// The parts of `carry_out` for some topics.
void carry_out_on_clients(const Broker& broker, const std::shared_ptr<Call>& call);
void carry_out_on_replicas(const Broker& broker, const std::shared_ptr<Call>& call);
void carry_out_on_parameters(const Broker& broker, const std::shared_ptr<Call>& call);

}  // namespace warren::admin
