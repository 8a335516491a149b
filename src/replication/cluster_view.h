#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "controller/view.h"
#include "io/network.h"

namespace warren::replication {

using controller::Member;
using controller::Placement;
using controller::Presence;
using controller::Replica;

// One shard's copy of the controller's committed state. It may lag, but never goes back.
class ClusterView {
 public:
  // How long a node may be away before its copies are made anew elsewhere.
  static constexpr Duration absence_max = 5min;

  // Returns whether any member changed.
  bool apply(const controller::ViewUpdate& update, Instant now);
  // Drops the placements that the controller has forgotten, but not while the log is still known
  // here: it would seem to be back at its first placement.
  void prune(const std::function<bool(LogId)>& is_known);

  // Zero until the controller has marked this boot as up.
  std::uint64_t index() const { return index_; }
  const std::vector<Member>& members() const { return members_; }
  const Member* member(NodeId node) const;
  const Member* member_named(std::string_view name) const;
  const std::map<LogId, Placement>& placements() const { return placements_; }
  // The controller's placement if it has one, else the one from the log's definition.
  const Placement& placement(LogId log, const Placement& first) const;

  std::uint32_t generation() const { return generation_; }
  const std::vector<NodeId>& definition_holders() const { return definition_holders_; }

  bool is_up(NodeId node) const;
  bool is_disc(NodeId node) const;
  bool is_drained(NodeId node) const;
  // Up, and not restarted since.
  bool is_running(Replica replica) const;
  // Running, and not marked down at any time after the view had `index`.
  bool has_run_since(Replica replica, std::uint64_t index) const;
  // Certain not to be serving clients: fenced, restarted or no longer a member.
  bool has_ended(Replica replica) const;
  // When the node will have been away for `absence_max`; never, while it is up.
  Instant given_up_at(NodeId node) const;

  // The shard of `node` that holds its copy of `log`.
  io::Address home(NodeId node, LogId log) const;
  std::vector<io::Address> shards_of(NodeId node) const;

 private:
  std::uint64_t index_ = 0;
  std::uint32_t generation_ = 0;
  std::vector<Member> members_;
  std::vector<NodeId> definition_holders_;
  std::map<NodeId, Instant> away_since_;
  std::map<LogId, Placement> placements_;
  std::set<LogId> forgotten_;
};

}  // namespace warren::replication
