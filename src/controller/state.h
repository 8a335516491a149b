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

// Forgets a member that is fenced and has no vote.
struct Remove {
  NodeId node{};
};

// For a member that is fenced.
struct Retype {
  NodeId node{};
  NodeType type = NodeType::disc;
};

struct Drain {
  Replica replica;
  bool is_drained = false;
};

// Begins a generation, in which `survivor` has the last word on all that it holds a copy of.
struct Force {
  NodeId survivor{};
  std::uint32_t generation = 0;
  std::optional<NodeId> forgetting;
};

// What an operator may ask for.
using Change = std::variant<Admit, Remove, Retype, Drain>;

// The member that must be fenced before the change can be made, if any.
std::optional<NodeId> subject_of(const Change& change);

// The entries of the Raft log. They are stored, so new ones go at the end.
using Command = std::variant<Place, Forget, MarkUp, MarkDown, Fence, Depart, Change, Force>;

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
  const std::vector<NodeId>& definition_holders() const { return contents_.definition_holders; }
  std::uint32_t generation() const { return contents_.generation; }
  bool has_forgotten(NodeId node) const;

  bool reflects(const Change& change) const;
  // Why the change is refused, even with its subject fenced.
  Status allows(const Change& change) const;
  // It is allowed, still to be made, and its subject is fenced.
  bool is_ready_for(const Change& change) const;
  Status allows(const Force& force) const;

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
    std::set<NodeId> ever_held_definitions;  // Since they last changed their type.
    std::vector<NodeId> forgotten;           // The latest ones, oldest first.
  };

  // state.cpp
  Member* edit_member(NodeId node);
  void mark_changed(LogId log, Placement& placement);
  void execute(Place& place);
  void execute(const Forget& forget);
  void execute(const MarkUp& up);
  void execute(const MarkDown& down);
  void execute(const Fence& fence);
  void execute(const Depart& depart);
  void drop_fenced_from_definitions();
  void record_definition_holders();
  ViewUpdate view_without_placements() const;

  // membership.cpp
  Status check(const Admit& admit) const;
  Status check(const Remove& remove) const;
  Status check(const Retype& retype) const;
  Status check(const Drain& drain) const;
  Status check_other_holder(const Member& member) const;
  Status check_running_holder(std::optional<NodeId> besides) const;
  void execute(const Change& change);
  void execute(const Force& force);
  void add_member(const Admit& admit);
  void remove_member(NodeId node);
  void withdraw_from_definitions(NodeId node);

  raft::Index index_ = 0;
  Contents contents_;
  raft::Index reported_index_ = 0;
  std::set<LogId> changed_logs_;
};

}  // namespace warren::controller
