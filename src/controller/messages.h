#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "controller/controller.h"
#include "controller/state.h"
#include "raft/types.h"

// What controllers say to each other, under Protocol::controller.
namespace warren::controller {

enum class Condition : std::uint8_t {
  working,
  disk_stalled,  // It can serve, but a node whose disk works should take over.
  stuck,         // One of its shards has stopped answering, or is unfit.
  leaving,       // It has closed its clients, and waits for a Farewell.
  left,
};

// From every node to every other, at each interval and whenever it changes.
struct Heartbeat {
  std::string host;
  std::uint16_t port = 0;
  std::uint16_t shard_count = 0;
  Condition condition = Condition::working;
  std::vector<NodeId> hears;  // Sorted. The sender cannot hear, or has no link to, anyone else.
  // It has just started, and does not know yet whether a peer is in a newer generation.
  bool is_inquiring = true;
  friend bool operator==(const Heartbeat&, const Heartbeat&) = default;
};

// A command that any node may ask the leader for.
using Request = std::variant<Change, Place, Forget>;

struct LeaseRequest {
  Duration asked_at{};  // On the sender's clock.
};

struct LeaseGrant {
  Replica to;
  Duration asked_at{};
  raft::Index commit = 0;  // The lease counts only once this much is applied.
};

// The cluster can do without this node now.
struct Farewell {
  Replica to;
};

struct Envelope {
  using Body =
      std::variant<Heartbeat, raft::Message, Request, LeaseRequest, LeaseGrant, Farewell, Notice>;
  ClusterId cluster{};
  std::uint32_t generation = 0;
  Incarnation sender{};
  Body body;
};

}  // namespace warren::controller
