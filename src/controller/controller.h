#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "controller/view.h"
#include "io/actor.h"

namespace warren::controller {

// Random, and chosen by the node that founds the cluster.
enum class ClusterId : std::uint64_t {};

// Tells a node that its cluster has gone on without it: in a newer generation, or by forgetting it.
struct Notice {
  std::uint32_t generation = 0;
  bool is_forgotten = false;
  std::vector<Member> members;
};

struct Options {
  std::string name;
  // Where the other nodes reach this one.
  std::string host;
  std::uint16_t port = 0;
  std::uint16_t shard_count = 1;
  // Runs at most once, on the controller's loop. The controller has fallen silent for good, and the
  // node must stop.
  std::function<void(const Error&)> on_disk_failed;
  // Likewise. The node must stop, and then pass the notice to Controller::yield.
  std::function<void(const Notice&)> on_notice;
};

// What a node needs to start as a new member. It travels through `encoded` and `decoded`.
struct Invitation {
  ClusterId cluster{};
  NodeId id{};
  std::vector<Member> members;  // With the invited node.
  std::uint32_t generation = 0;
};

// What one node knows. Without a majority, the members' presence is out of date.
struct ClusterStatus {
  ClusterId cluster{};
  std::vector<Member> members;
  std::vector<NodeId> voters;
  std::optional<NodeId> leader;
  std::uint64_t term = 0;     // Rises with each election. Its upper half is the generation.
  bool has_majority = false;  // It follows a leader, or leads.
  bool has_lease = false;
  // Without a majority: the names of the voters that this node cannot hear.
  std::vector<std::string> waiting_for;
  std::vector<NodeId> definition_holders;  // With a majority.
  std::uint32_t generation = 0;
};

// A node's share of the cluster's membership, liveness, leases and placements. It runs on the loop
// `control_shard`; methods are called, and callbacks run, within a turn of that loop.
class Controller : public io::Actor {
 public:
  using Done = std::function<void(Status)>;

  // The static functions block, and need a data folder that no open controller is using. All of the
  // controller's files are in its subfolder "controller".

  // The id of the node that owns the data folder. An empty folder gets a new id, drawn from `seed`,
  // and becomes a cluster of one. Fails if the folder belongs to another node name, or to a node
  // that knows that it has been forgotten.
  static Result<NodeId> identify(io::FileSystem& files, const std::string& name,
                                 std::uint64_t seed);
  // No node has been given an id in it. False if that cannot be told.
  static bool is_blank(io::FileSystem& files);
  // A controller has been opened on it. False if that cannot be told.
  static bool has_run(io::FileSystem& files);
  // Makes an emptied data folder that of the invited member.
  static Status accept_invitation(io::FileSystem& files, const Invitation& invitation);
  // The members as a stopped node last knew them; none if it has never run or been invited, or
  // has been forgotten.
  static Result<std::vector<Member>> stored_members(io::FileSystem& files);
  // `force_boot` for a stopped node. It does nothing to a node that is alone.
  static Status force_next_boot(io::FileSystem& files, std::uint64_t seed,
                                std::optional<NodeId> forgetting = std::nullopt);
  // Makes the node a learner of the newer generation, with its id and a higher incarnation; or
  // records that it has been forgotten.
  static Status yield(io::FileSystem& files, const Notice& notice);
  // Begins a new incarnation, durably. It calls `identify` with the environment's seed, and leaves
  // the network and the workers alone until its first turn.
  static Result<std::unique_ptr<Controller>> open(const io::Environment& environment,
                                                  Options options);

  // Fixed by `open`, so any thread may ask.
  virtual Replica self() const = 0;
  virtual ClusterStatus status() const = 0;

  // These four work through any node, and `done` runs within ten seconds.

  // `id` is random, not zero, and new for each attempt. A member of that name that is not running
  // is forgotten.
  virtual void admit(std::string name, std::string host, std::uint16_t port, NodeType type,
                     NodeId id, std::function<void(Result<Invitation>)> done) = 0;

  // Both are for a node that is not running. One that is no member counts as forgotten.
  virtual void forget(NodeId node, Done done) = 0;
  virtual void change_type(NodeId node, NodeType type, Done done) = 0;
  // It lasts until the node restarts.
  virtual void set_drained(NodeId node, bool is_drained, Done done) = 0;

  // Starts a new generation, in which this node is the only voter and the others are fenced. The
  // shards get it as one more view, once it is on disk. Refused on a node without the definitions;
  // the caller makes sure that no node serves.
  virtual Status force_boot(std::optional<NodeId> forgetting = std::nullopt) = 0;

  // A clean stop, once the node has closed its clients: it is fenced at once, and hands over its
  // leadership and, if the majority would otherwise break, its vote. `done` runs within about two
  // seconds, whether or not that worked.
  virtual void leave(std::function<void()> done) = 0;
};

}  // namespace warren::controller
