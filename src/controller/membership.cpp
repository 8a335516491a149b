#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/contains.h"
#include "base/overloaded.h"
#include "controller/state.h"

// The part of State that changes who the members are.
namespace warren::controller {
namespace {

constexpr std::size_t forgotten_nodes_max = 1024;

Error no_such_member() {
  return {"that node is not a member of this cluster"};
}

auto is_on(NodeId node) {
  return [node](Replica replica) { return replica.node == node; };
}

bool has_in_sync(const Placement& placement, NodeId node) {
  return std::any_of(placement.in_sync.begin(), placement.in_sync.end(), is_on(node));
}

// Returns whether it changed. A placement whose only copy is on the node stays, to show that.
bool withdraw(Placement& placement, NodeId node) {
  const bool was_stale = std::erase(placement.stale, node) > 0;
  if (!has_in_sync(placement, node)) return was_stale;
  if (placement.in_sync.size() == 1) {
    if (placement.stale.empty()) return was_stale;
    placement.in_sync.push_back({placement.stale.front(), Incarnation{}});
    placement.stale.erase(placement.stale.begin());
  }
  std::erase_if(placement.in_sync, is_on(node));
  return true;
}

// Returns whether it changed.
bool promote_stale_copy(Placement& placement, NodeId node) {
  if (has_in_sync(placement, node) || std::erase(placement.stale, node) == 0) return false;
  for (const Replica replica : placement.in_sync) {
    placement.stale.insert(placement.stale.begin(), replica.node);
  }
  placement.in_sync = {{node, Incarnation{}}};
  return true;
}

}  // namespace

std::optional<NodeId> subject_of(const Change& change) {
  return std::visit(Overloaded{
                        [](const Admit& admit) { return admit.replaces; },
                        [](const Drain&) { return std::optional<NodeId>(); },
                        [](const auto& other) { return std::optional(other.node); },
                    },
                    change);
}

bool State::has_forgotten(NodeId node) const {
  return contains(contents_.forgotten, node);
}

bool State::reflects(const Change& change) const {
  return std::visit(Overloaded{
                        [this](const Admit& admit) {
                          const Member* known = member(admit.member.id);
                          return known != nullptr && known->name == admit.member.name;
                        },
                        [this](const Remove& remove) { return member(remove.node) == nullptr; },
                        [this](const Retype& retype) {
                          const Member* known = member(retype.node);
                          return known != nullptr && known->type == retype.type;
                        },
                        [this](const Drain& drain) {
                          const Member* known = member(drain.replica.node);
                          return known != nullptr && known->is_drained == drain.is_drained;
                        },
                    },
                    change);
}

Status State::allows(const Change& change) const {
  return std::visit([this](const auto& held) { return check(held); }, change);
}

bool State::is_ready_for(const Change& change) const {
  if (reflects(change) || !allows(change)) return false;
  const auto subject = subject_of(change);
  return !subject || member(*subject)->presence == Presence::fenced;
}

Status State::check(const Admit& admit) const {
  const Member& newcomer = admit.member;
  if (newcomer.id == NodeId{} || newcomer.name.empty() || newcomer.host.empty() ||
      newcomer.port == 0) {
    return Error{"a new member needs an id, a name, a host and a port"};
  }
  if (member(newcomer.id) != nullptr || has_forgotten(newcomer.id)) {
    return Error{fmt::format("{} has a node id that has been used before", newcomer.name)};
  }
  const Member* namesake = member_named(newcomer.name);
  if (admit.replaces != (namesake != nullptr ? std::optional(namesake->id) : std::nullopt)) {
    return Error{fmt::format("another node is joining as {}", newcomer.name)};
  }
  if (namesake != nullptr) return check(Remove{namesake->id});
  if (members().size() >= members_max) {
    return Error{fmt::format("a cluster has at most {} members", members_max)};
  }
  return check_running_holder(std::nullopt);
}

Status State::check(const Remove& remove) const {
  const Member* known = member(remove.node);
  if (known == nullptr) return no_such_member();
  WARREN_TRY(check_other_holder(*known));
  return check_running_holder(remove.node);
}

Status State::check(const Retype& retype) const {
  const Member* known = member(retype.node);
  if (known == nullptr) return no_such_member();
  if (known->type == NodeType::witness || retype.type == NodeType::witness) {
    return Error{"a node becomes a witness, or stops being one, by a reset and a new join"};
  }
  return check_other_holder(*known);
}

Status State::check(const Drain& drain) const {
  const Member* known = member(drain.replica.node);
  if (known == nullptr) return no_such_member();
  if (replica_of(*known) == drain.replica) return {};
  return Error{fmt::format("{} has restarted meanwhile", known->name)};
}

Status State::check_other_holder(const Member& member) const {
  if (definition_holders() != std::vector{member.id}) return {};
  return Error{fmt::format("{} is the last disc node that holds the definitions", member.name)};
}

Status State::check_running_holder(std::optional<NodeId> besides) const {
  std::string names;
  for (const NodeId holder : definition_holders()) {
    const Member* known = member(holder);
    if (known == nullptr || holder == besides) continue;
    if (known->presence == Presence::up) return {};
    names += (names.empty() ? "" : " or ") + known->name;
  }
  return Error{fmt::format("joining and leaving need a running disc node; start {}", names)};
}

Status State::allows(const Force& force) const {
  const Member* survivor = member(force.survivor);
  if (survivor != nullptr && survivor->type != NodeType::disc) {
    return Error{fmt::format("{} is a {} and stores no definitions; choose a disc node",
                             survivor->name,
                             survivor->type == NodeType::ram ? "RAM node" : "witness")};
  }
  if (!contents_.ever_held_definitions.contains(force.survivor)) {
    return Error{"this node has not received the definitions yet; choose another disc node"};
  }
  if (!force.forgetting) return {};
  if (force.forgetting == force.survivor) return Error{"a node cannot forget itself"};
  return member(*force.forgetting) != nullptr ? Status() : no_such_member();
}

void State::execute(const Change& change) {
  if (!is_ready_for(change)) return;
  std::visit(Overloaded{
                 [this](const Admit& admit) { add_member(admit); },
                 [this](const Remove& remove) { remove_member(remove.node); },
                 [this](const Retype& retype) {
                   edit_member(retype.node)->type = retype.type;
                   withdraw_from_definitions(retype.node);
                 },
                 [this](const Drain& drain) {
                   edit_member(drain.replica.node)->is_drained = drain.is_drained;
                 },
             },
             change);
}

void State::execute(const Force& force) {
  const NodeId survivor = force.survivor;
  contents_.generation = force.generation;
  for (Member& other : contents_.members) {
    if (other.id != survivor) other.presence = Presence::fenced;
  }
  for (auto& [log, placement] : contents_.placements) {
    if (log != definitions_log && promote_stale_copy(placement, survivor)) {
      mark_changed(log, placement);
    }
  }
  Placement& definitions = contents_.placements[definitions_log];
  std::erase(definitions.stale, survivor);
  std::erase_if(definitions.in_sync, std::not_fn(is_on(survivor)));
  if (definitions.in_sync.empty()) definitions.in_sync = {{survivor, Incarnation{}}};
  mark_changed(definitions_log, definitions);
  contents_.definition_holders = {survivor};
  if (force.forgetting) remove_member(*force.forgetting);
}

void State::add_member(const Admit& admit) {
  if (admit.replaces) remove_member(*admit.replaces);
  std::vector<Member>& all = contents_.members;
  all.push_back(admit.member);
  std::sort(all.begin(), all.end(), [](const Member& a, const Member& b) { return a.id < b.id; });
}

void State::remove_member(NodeId node) {
  std::erase_if(contents_.members, [node](const Member& known) { return known.id == node; });
  std::erase_if(contents_.departed, is_on(node));
  std::vector<NodeId>& forgotten = contents_.forgotten;
  if (forgotten.size() == forgotten_nodes_max) forgotten.erase(forgotten.begin());
  forgotten.push_back(node);
  withdraw_from_definitions(node);
  for (auto& [log, placement] : contents_.placements) {
    if (withdraw(placement, node)) mark_changed(log, placement);
  }
}

// The version rises even if the node is not in the set, to defeat a request that would add it.
void State::withdraw_from_definitions(NodeId node) {
  std::erase(contents_.definition_holders, node);
  contents_.ever_held_definitions.erase(node);
  Placement& definitions = contents_.placements[definitions_log];
  std::erase(definitions.stale, node);
  std::erase_if(definitions.in_sync, is_on(node));
  if (definitions.in_sync.empty()) {
    for (const NodeId holder : definition_holders()) {
      definitions.in_sync.push_back({holder, Incarnation{}});
    }
  }
  mark_changed(definitions_log, definitions);
}

}  // namespace warren::controller
