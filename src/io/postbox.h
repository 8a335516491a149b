#pragma once

#include <cstdint>
#include <vector>

#include "base/codec.h"
#include "io/network.h"

namespace warren::io {

// Precedes each message in a parcel, and says which layer reads it.
enum class Protocol : std::uint8_t {
  controller,    // Between controllers.
  to_control,    // From a shard to its own node's controller.
  from_control,  // From a controller to its own node's shards.
  replication,
  to_queue,
  from_queue,
  to_keeper,
  from_keeper,
  reply,  // Direct reply-to.
  inquiry,
  bulletin,
};

// Gathers one turn's messages into one parcel per destination.
class Postbox {
 public:
  Postbox(Address self, Network& network) : self_(self), network_(network) {}

  Address self() const { return self_; }

  // Appends the protocol and then `parts`, which the receiver decodes in the same order.
  template <class... Parts>
  void send(Address to, Protocol protocol, const Parts&... parts) {
    Parcel& parcel = parcel_for(to);
    Encoder encoder(parcel.fields, &parcel.attachments);
    encoder(protocol, parts...);
  }

  // Drops what has gathered for a node. Call it first in on_link_up: those messages follow ones
  // that may have been lost.
  void discard(NodeId node);
  // Takes what this loop has sent to itself, so that it can be handled within the turn.
  std::optional<Parcel> take_own();
  void flush();

 private:
  Parcel& parcel_for(Address to);

  Address self_;
  Network& network_;
  std::vector<Parcel> gathered_;
};

}  // namespace warren::io
