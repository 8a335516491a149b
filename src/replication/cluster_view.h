#pragma once

#include <cstdint>
#include <map>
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
  void apply(const controller::ViewUpdate& update);

  // Zero until the controller has marked this boot as up.
  std::uint64_t index() const { return index_; }
  const std::vector<Member>& members() const { return members_; }
  const Member* member(NodeId node) const;
  const std::map<LogId, Placement>& placements() const { return placements_; }
  // The controller's placement if it has one, else the one from the log's definition.
  const Placement& placement(LogId log, const Placement& first) const;

  bool is_up(NodeId node) const;
  // Up, and not restarted since.
  bool is_running(Replica replica) const;
  // Certain not to be serving clients: fenced, restarted or no longer a member.
  bool has_ended(Replica replica) const;
  // The shard of `node` that holds its copy of `log`.
  io::Address home(NodeId node, LogId log) const;

 private:
  std::uint64_t index_ = 0;
  std::vector<Member> members_;
  std::map<LogId, Placement> placements_;
};

}  // namespace warren::replication
