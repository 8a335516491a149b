#include "replication/cluster_view.h"

#include <algorithm>

#include "controller/members.h"

namespace warren::replication {

bool ClusterView::apply(const controller::ViewUpdate& update, Instant now) {
  index_ = update.index;
  generation_ = update.generation;
  definition_holders_ = update.definition_holders;
  for (const auto& [log, placement] : update.placed) {
    Placement& known = placements_[log];
    if (placement.version > known.version) known = placement;
  }
  forgotten_.insert(update.forgotten.begin(), update.forgotten.end());
  if (members_ == update.members) return false;

  members_ = update.members;
  for (const Member& one : members_) away_since_.try_emplace(one.id, now);
  std::erase_if(away_since_, [this](const auto& away) {
    return member(away.first) == nullptr || is_up(away.first);
  });
  return true;
}

void ClusterView::prune(const std::function<bool(LogId)>& is_known) {
  std::erase_if(forgotten_, [&](LogId log) {
    if (is_known(log)) return false;
    placements_.erase(log);
    return true;
  });
}

const Member* ClusterView::member(NodeId node) const {
  return controller::member_with_id(members_, node);
}

const Member* ClusterView::member_named(std::string_view name) const {
  return controller::member_with_name(members_, name);
}

const Placement& ClusterView::placement(LogId log, const Placement& first) const {
  const auto found = placements_.find(log);
  return found == placements_.end() ? first : found->second;
}

bool ClusterView::is_up(NodeId node) const {
  const Member* found = member(node);
  return found != nullptr && found->presence == Presence::up;
}

bool ClusterView::is_disc(NodeId node) const {
  const Member* found = member(node);
  return found != nullptr && found->type == controller::NodeType::disc;
}

bool ClusterView::is_drained(NodeId node) const {
  const Member* found = member(node);
  return found != nullptr && found->is_drained;
}

bool ClusterView::is_running(Replica replica) const {
  return has_run_since(replica, index_);
}

bool ClusterView::has_run_since(Replica replica, std::uint64_t index) const {
  const Member* found = member(replica.node);
  return found != nullptr && found->presence == Presence::up &&
         found->incarnation == replica.incarnation && found->up_since <= index;
}

bool ClusterView::has_ended(Replica replica) const {
  const Member* found = member(replica.node);
  return found == nullptr || found->presence == Presence::fenced ||
         found->incarnation > replica.incarnation;
}

Instant ClusterView::given_up_at(NodeId node) const {
  const auto found = away_since_.find(node);
  return found == away_since_.end() ? never : found->second + absence_max;
}

io::Address ClusterView::home(NodeId node, LogId log) const {
  const Member* found = member(node);
  const bool has_shards = found != nullptr && found->shard_count > 0;
  return {node, has_shards ? shard_of(log, found->shard_count) : ShardIndex{}};
}

std::vector<io::Address> ClusterView::shards_of(NodeId node) const {
  std::vector<io::Address> shards;
  if (const Member* found = member(node)) {
    for (std::uint16_t shard = 0; shard < found->shard_count; ++shard) {
      shards.push_back({node, ShardIndex{shard}});
    }
  }
  return shards;
}

}  // namespace warren::replication
