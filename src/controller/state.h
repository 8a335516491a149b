#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/result.h"
#include "controller/view.h"
#include "raft/types.h"

namespace warren::controller {

inline constexpr std::size_t members_max = 64;

// Adds a member that has not started yet.
struct Admit {
  Member member;
  // The member of the same name, if any, so that a late repeat cannot undo a newer attempt.
  std::optional<NodeId> replaces;
};

struct MarkUp {
  Replica replica;
  std::string host;
  std::uint16_t port = 0;
  std::uint16_t shard_count = 0;
};

struct MarkDown {
  Replica replica;
};

struct Fence {
  Replica replica;
};

// Fences a node that is stopping, for the rest of that incarnation.
struct Depart {
  Replica replica;
};

// The entries of the Raft log. They are stored, so new ones go at the end.
using Command = std::variant<Admit, Place, Forget, MarkUp, MarkDown, Fence, Depart>;

inline bool has_started(const Member& member) {
  return member.incarnation != Incarnation{};
}

inline Replica replica_of(const Member& member) {
  return {member.id, member.incarnation};
}

// What the committed commands add up to: the same on every node at the same index.
class State {
 public:
  // The snapshot that a cluster of one starts from.
  static raft::Snapshot found(const Member& founder);

  // Both fail on bytes that this version of Warren cannot read.
  Status restore(const raft::Snapshot& snapshot);
  Status apply(const raft::Entry& entry);
  std::string save() const;

  raft::Index index() const { return index_; }
  const std::vector<Member>& members() const { return contents_.members; }
  const Member* member(NodeId node) const;
  const Member* member_named(std::string_view name) const;
  // Those that stopped cleanly and have not come back, earliest first.
  const std::vector<Replica>& departed() const { return contents_.departed; }
  bool has_departed(Replica replica) const;
  std::uint64_t version_of(LogId log) const;
  Status can_admit(const Member& newcomer) const;

  ViewUpdate whole_view() const;
  // What has changed since the previous call, if the index has. Even an entry without effect is
  // reported, because a shard may be waiting for an index that another node's shard has seen.
  std::optional<ViewUpdate> take_changes();

 private:
  struct Contents {
    std::vector<Member> members;  // By id.
    std::vector<Replica> departed;
    std::map<LogId, Placement> placements;
    std::vector<NodeId> definition_holders;
    std::uint32_t generation = 0;
  };

  Member* edit_member(NodeId node);
  void execute(Admit& admit);
  void execute(Place& place);
  void execute(const Forget& forget);
  void execute(const MarkUp& up);
  void execute(const MarkDown& down);
  void execute(const Fence& fence);
  void execute(const Depart& depart);
  void drop_fenced_from_definitions();
  void record_definition_holders();
  ViewUpdate view_without_placements() const;

  raft::Index index_ = 0;
  Contents contents_;
  raft::Index reported_index_ = 0;
  std::set<LogId> changed_logs_;
};

}  // namespace warren::controller
