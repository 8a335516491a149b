#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/ids.h"

namespace warren::io {

// One event loop in the cluster.
struct Address {
  NodeId node{};
  ShardIndex shard{};
  friend auto operator<=>(const Address&, const Address&) = default;
};

// The messages that one loop has for another after one turn. Message bodies travel as attachments,
// so that within a node they are shared and not copied.
struct Parcel {
  Address from;
  Address to;
  std::string fields;
  std::vector<Bytes> attachments;
};

struct Peer {
  NodeId node{};
  std::string host;
  std::uint16_t port = 0;
  friend bool operator==(const Peer&, const Peer&) = default;
};

// One loop's way to the others.
//
// Within a node every parcel arrives, in order, and never during `send` itself. To each other node
// the loop has one outgoing link, which keeps order and reconnects by itself. While it is down,
// parcels are dropped; when it breaks, any tail of them is lost; and nothing from an old link
// arrives after something from a newer one. So a sender that repairs its conversations in
// Actor::on_link_up never leaves a receiver with a silent gap.
class Network {
 public:
  virtual ~Network() = default;
  virtual void send(Parcel parcel) = 0;
  // The other nodes to keep links to. Naming a peer again with the same address changes nothing.
  virtual void set_peers(const std::vector<Peer>& peers) = 0;
  // Drops the link and makes a new one. TCP may take minutes to notice that a partition has healed.
  virtual void reconnect(NodeId node) = 0;
};

}  // namespace warren::io
