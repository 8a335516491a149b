#include "oversight/failovers.h"

#include <algorithm>
#include <array>

#include "controller/members.h"
#include "replication/placement_rules.h"

namespace warren::oversight {
namespace {

using controller::Member;
using controller::Placement;
using controller::Presence;

// What happens within this time of each other belongs together.
constexpr WallMillis related_ms_max = 5000;

// In the same boot, and without having been marked down between.
bool is_still_up(const Member& before, const Member* after) {
  return after != nullptr && before.presence == Presence::up && after->presence == Presence::up &&
         after->incarnation == before.incarnation && after->up_since == before.up_since;
}

}  // namespace

std::string_view name_of(Cause cause) {
  static constexpr std::array<std::string_view, raw(Cause::end)> names = {
      "node down",    "restarted", "clean stop", "node removed", "disk stalled",
      "disk damaged", "drain",     "policy",     "rebalance"};
  return raw(cause) < names.size() ? names[raw(cause)] : "unknown";
}

void Failovers::on_view(const controller::ViewUpdate& update, const definitions::Catalog& catalog,
                        WallMillis now) {
  note_losses(update, now);
  // What a node learns on its return happened at some other time.
  const Member* self = view_.member(self_.node);
  if (self == nullptr || !is_still_up(*self, member_with_id(update.members, self_.node))) return;

  for (const auto& [id, after] : update.placed) {
    const definitions::Queue* queue = catalog.queue(id);
    if (queue == nullptr || queue->record.type == definitions::QueueType::delayed) continue;
    const Placement& before = view_.placement(id, queue->record.first_placement);
    if (after.epoch <= before.epoch) continue;
    const Cause cause =
        cause_of(*queue, before, after, member_with_id(update.members, before.primary.node));
    Failover& event = event_for(names_[before.primary.node], cause, loss_of(before.primary), now);
    event.ended_at = std::max(now, event.began_at);
    event.to_nodes.insert(names_[after.primary.node]);
    ++event.queues;
    if (after.primary.node == self_.node) ++report_.taken_over[cause];
  }
}

void Failovers::note_losses(const controller::ViewUpdate& update, WallMillis now) {
  for (const Member& member : update.members) names_.try_emplace(member.id, member.name);
  for (const Member& before : view_.members()) {
    const Member* after = member_with_id(update.members, before.id);
    if (after != nullptr && after->presence == Presence::up) {
      if (loss_of({after->id, after->incarnation}) != nullptr) losses_.erase(after->id);
      if (after->incarnation == before.incarnation) continue;
    }
    if (before.presence != Presence::up) continue;
    const auto stalled = stalled_at_.find(before.id);
    losses_[before.id] = {before.incarnation, now,
                          stalled != stalled_at_.end() && now - stalled->second < related_ms_max};
  }
}

const Failovers::Loss* Failovers::loss_of(controller::Replica replica) const {
  const auto found = losses_.find(replica.node);
  const bool is_of_that_boot =
      found != losses_.end() && found->second.incarnation == replica.incarnation;
  return is_of_that_boot ? &found->second : nullptr;
}

Cause Failovers::cause_of(const definitions::Queue& queue, const Placement& before,
                          const Placement& after, const Member* left) const {
  if (left == nullptr) return Cause::node_removed;
  if (left->incarnation != before.primary.incarnation) return Cause::restarted;
  if (left->presence != Presence::up) {
    const Loss* loss = loss_of(before.primary);
    if (loss != nullptr && loss->disk_had_stalled) return Cause::disk_stalled;
    return left->stopped_cleanly ? Cause::clean_stop : Cause::node_down;
  }
  if (after.primary == before.primary || !replication::is_in_sync(after, left->id)) {
    return Cause::disk_damaged;
  }
  if (left->is_drained) return Cause::drain;
  const auto wanted =
      replication::wanted_nodes(queue.record.id, queue.settings.mirroring, {left->id}, view_);
  return !wanted.empty() && wanted.front() == left->id ? Cause::rebalance : Cause::policy;
}

Failover& Failovers::event_for(const std::string& from_node, Cause cause, const Loss* loss,
                               WallMillis now) {
  std::deque<Failover>& recent = report_.recent;
  const auto same = std::find_if(recent.begin(), recent.end(), [&](const Failover& event) {
    return event.cause == cause && event.from_node == from_node;
  });
  // Two losses of a node are two events, however close.
  if (same != recent.end() &&
      (loss != nullptr ? loss->at == same->began_at : now - same->ended_at < related_ms_max)) {
    return *same;
  }
  if (recent.size() == recent_max) recent.pop_back();
  return recent.emplace_front(Failover{
      .began_at = loss != nullptr ? loss->at : now, .from_node = from_node, .cause = cause});
}

}  // namespace warren::oversight
