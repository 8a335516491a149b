#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/ids.h"
#include "base/time.h"

// What the controller tells its node's shards, and what they ask of it.
namespace warren::controller {

// A node during one of its boots.
struct Replica {
  NodeId node{};
  Incarnation incarnation{};
  friend auto operator<=>(const Replica&, const Replica&) = default;
};

// Who leads a log, and who holds everything that it has committed.
struct Placement {
  std::uint64_t version = 0;  // Version 0 is in the queue's definition, not in the controller.
  Epoch epoch{};
  Replica primary;
  std::vector<Replica> in_sync;  // With the primary; never empty.
  // Nodes that have left the in-sync set and may still have an older copy, latest first.
  std::vector<NodeId> stale;
  friend bool operator==(const Placement&, const Placement&) = default;
};

enum class NodeType : std::uint8_t { disc, ram, witness };

enum class Presence : std::uint8_t {
  up,
  down,    // Suspected: its queues fail over at once, but its lease may still be running.
  fenced,  // Down, and certain not to be serving clients.
};

struct Member {
  NodeId id{};
  std::string name;
  std::string host;
  std::uint16_t port = 0;
  NodeType type = NodeType::disc;
  Incarnation incarnation{};
  std::uint16_t shard_count = 0;  // Zero until its first boot as a member.
  Presence presence = Presence::fenced;
  std::uint64_t up_since = 0;    // The index of the entry that last marked it up.
  bool stopped_cleanly = false;  // It is fenced because it said that it was stopping.
  bool is_drained = false;  // For maintenance: it gives up its primaries and takes no new clients.
  friend bool operator==(const Member&, const Member&) = default;
};

// Committed controller state. The first one of a boot lists every placement, and is sent only once
// it shows this incarnation as up; later ones list what has changed.
struct ViewUpdate {
  std::uint64_t index = 0;
  std::vector<Member> members;  // All of them, by id.
  std::vector<std::pair<LogId, Placement>> placed;
  std::vector<LogId> forgotten;
  // The disc nodes that hold every durable definition: those in the definitions' in-sync set, or
  // the last ones that were. Never empty.
  std::vector<NodeId> definition_holders;
  // Zero until the first forced boot, and higher after each. It is the upper half of new epochs.
  std::uint32_t generation = 0;
};

// The node may serve clients until this time on its own clock, if it is in the definitions' in-sync
// set. It follows every ViewUpdate that was committed when it was granted. Each replaces the one
// before; a node that is leaving gets one that has already run out.
struct Lease {
  Duration until_since_clock_epoch{};
};

// Asks a shard to show that it is making progress.
struct Probe {};

// The controller has replaced its link to a silent node. The shard's may be stalled as well.
struct Relink {
  NodeId node{};
};

using FromControl = std::variant<ViewUpdate, Lease, Probe, Relink>;

// Compare-and-swap: each placement takes effect only if its version is one above the log's current
// one, which is 0 for a log that the controller does not know. There is no reply, and a request may
// be lost: the shard asks again until the view shows a newer version.
struct Place {
  std::vector<std::pair<LogId, Placement>> placements;
};

// Drops the placements of deleted queues. It may be lost, too.
struct Forget {
  std::vector<LogId> logs;
};

// The worst last.
enum class Health : std::uint8_t {
  sound,
  disk_stalled,  // Its store has had work, and finished none, for many probes.
  unfit,         // It needs the node to be fenced.
};

struct ProbeAnswer {
  Health health = Health::sound;
};

using ToControl = std::variant<Place, Forget, ProbeAnswer>;

}  // namespace warren::controller
