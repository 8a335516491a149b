#include "controller/state.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/codec.h"
#include "base/contains.h"
#include "controller/members.h"

namespace warren::controller {
namespace {

Error unreadable(raft::Index index) {
  return {fmt::format("the controller's log is unreadable at entry {}", index)};
}

}  // namespace

raft::Snapshot State::found(const Member& founder) {
  const Replica replica = replica_of(founder);
  const Placement first{.version = 1, .epoch = Epoch{1}, .primary = replica, .in_sync = {replica}};
  const Contents contents{.members = {founder},
                          .placements = {{definitions_log, first}},
                          .definition_holders = {founder.id},
                          .ever_held_definitions = {founder.id}};
  return {.last = {.index = 1}, .voters = {{founder.id}}, .state = encoded(contents)};
}

Status State::restore(const raft::Snapshot& snapshot) {
  auto restored = decoded<Contents>(snapshot.state);
  if (!restored) return unreadable(snapshot.last.index);
  for (const auto& [log, placement] : contents_.placements) {
    if (!restored->placements.contains(log)) changed_logs_.insert(log);
  }
  for (const auto& [log, placement] : restored->placements) {
    const auto old = contents_.placements.find(log);
    if (old == contents_.placements.end() || old->second != placement) changed_logs_.insert(log);
  }
  contents_ = std::move(*restored);
  index_ = snapshot.last.index;
  return {};
}

std::string State::save() const {
  return encoded(contents_);
}

Status State::apply(const raft::Entry& entry) {
  ++index_;
  const auto* bytes = std::get_if<std::string>(&entry.content);
  if (bytes == nullptr) return {};
  auto command = decoded<Command>(*bytes);
  if (!command) return unreadable(index_);
  std::visit([this](auto& held) { execute(held); }, *command);
  drop_fenced_from_definitions();
  record_definition_holders();
  return {};
}

const Member* State::member(NodeId node) const {
  return member_with_id(members(), node);
}

const Member* State::member_named(std::string_view name) const {
  return member_with_name(members(), name);
}

Member* State::edit_member(NodeId node) {
  return const_cast<Member*>(member(node));
}

bool State::has_departed(Replica replica) const {
  return contains(departed(), replica);
}

std::uint64_t State::version_of(LogId log) const {
  const auto found = contents_.placements.find(log);
  return found != contents_.placements.end() ? found->second.version : 0;
}

void State::mark_changed(LogId log, Placement& placement) {
  ++placement.version;
  changed_logs_.insert(log);
}

void State::execute(Place& place) {
  for (auto& [log, placement] : place.placements) {
    if (placement.version != version_of(log) + 1) continue;
    contents_.placements[log] = std::move(placement);
    changed_logs_.insert(log);
  }
}

void State::execute(const Forget& forget) {
  for (const LogId log : forget.logs) {
    if (log != definitions_log && contents_.placements.erase(log) > 0) changed_logs_.insert(log);
  }
}

void State::execute(const MarkUp& up) {
  Member* known = edit_member(up.replica.node);
  if (known == nullptr || up.replica.incarnation < known->incarnation) return;
  if (has_departed(up.replica)) return;
  std::erase_if(contents_.departed, [&up](Replica gone) { return gone.node == up.replica.node; });
  if (up.replica.incarnation != known->incarnation) known->is_drained = false;
  known->host = up.host;
  known->port = up.port;
  known->incarnation = up.replica.incarnation;
  known->shard_count = up.shard_count;
  known->presence = Presence::up;
  known->up_since = index_;
  known->stopped_cleanly = false;
}

void State::execute(const MarkDown& down) {
  Member* known = edit_member(down.replica.node);
  if (known != nullptr && replica_of(*known) == down.replica && known->presence == Presence::up) {
    known->presence = Presence::down;
  }
}

void State::execute(const Fence& fence) {
  Member* known = edit_member(fence.replica.node);
  if (known != nullptr && replica_of(*known) == fence.replica &&
      known->presence == Presence::down) {
    known->presence = Presence::fenced;
  }
}

void State::execute(const Depart& depart) {
  Member* known = edit_member(depart.replica.node);
  if (known == nullptr || depart.replica.incarnation < known->incarnation) return;
  known->presence = Presence::fenced;
  known->stopped_cleanly = true;
  std::erase_if(contents_.departed, [known](Replica gone) { return gone.node == known->id; });
  contents_.departed.push_back(depart.replica);
}

// Changes to the definitions wait for the whole in-sync set, and its primary may be the very node
// that is gone. With none of the set up, it is kept whole so that any of them can take over.
void State::drop_fenced_from_definitions() {
  const auto found = contents_.placements.find(definitions_log);
  if (found == contents_.placements.end()) return;
  std::vector<Replica>& in_sync = found->second.in_sync;
  const auto is = [this](Presence presence) {
    return [this, presence](Replica replica) {
      const Member* known = member(replica.node);
      return known != nullptr && known->presence == presence;
    };
  };
  if (std::none_of(in_sync.begin(), in_sync.end(), is(Presence::up))) return;
  if (std::erase_if(in_sync, is(Presence::fenced)) == 0) return;
  mark_changed(definitions_log, found->second);
}

void State::record_definition_holders() {
  std::vector<NodeId> holders;
  for (const Replica replica : contents_.placements[definitions_log].in_sync) {
    const Member* known = member(replica.node);
    if (known != nullptr && known->type == NodeType::disc) holders.push_back(known->id);
  }
  contents_.ever_held_definitions.insert(holders.begin(), holders.end());
  if (!holders.empty()) contents_.definition_holders = std::move(holders);
}

ViewUpdate State::view_without_placements() const {
  return {.index = index_,
          .members = members(),
          .definition_holders = contents_.definition_holders,
          .generation = contents_.generation};
}

ViewUpdate State::whole_view() const {
  ViewUpdate view = view_without_placements();
  view.placed.assign(contents_.placements.begin(), contents_.placements.end());
  return view;
}

std::optional<ViewUpdate> State::take_changes() {
  if (std::exchange(reported_index_, index_) == index_) return std::nullopt;
  ViewUpdate update = view_without_placements();
  for (const LogId log : std::exchange(changed_logs_, {})) {
    const auto found = contents_.placements.find(log);
    if (found != contents_.placements.end()) {
      update.placed.emplace_back(*found);
    } else {
      update.forgotten.push_back(log);
    }
  }
  return update;
}

}  // namespace warren::controller
