#pragma once

#include <vector>

#include "io/network.h"
#include "replication/cluster_view.h"

namespace warren::shard {

// Keeps a shard from hearing nodes that a forced boot has left behind: their views and epochs mean
// nothing here. Each parcel to another node ends with its sender's generation. Dropping one leaves
// no gap in a conversation, because its sender restarts before it is heard again.
class GenerationFilter final : public io::Network {
 public:
  GenerationFilter(io::Network& network, const replication::ClusterView& view)
      : network_(network), view_(view) {}

  void send(io::Parcel parcel) override;
  void set_peers(const std::vector<io::Peer>& peers) override { network_.set_peers(peers); }
  void reconnect(NodeId node) override { network_.reconnect(node); }

  // Takes the generation off a parcel that has arrived. False if the parcel is to be dropped.
  bool admit(io::Parcel& parcel) const;

 private:
  io::Network& network_;
  const replication::ClusterView& view_;
};

}  // namespace warren::shard
