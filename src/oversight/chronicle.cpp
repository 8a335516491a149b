#include "oversight/chronicle.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "base/log.h"
#include "replication/placement_rules.h"

namespace warren::oversight {
namespace {

constexpr Duration burst_gap = 1s;
constexpr Duration burst_length_max = 10s;

std::string count_of_queues(std::uint64_t count) {
  return fmt::format("{} queue{}", count, count == 1 ? "" : "s");
}

}  // namespace

std::string Chronicle::Tally::describe(const definitions::Catalog& catalog) const {
  const definitions::Queue* only = count == 1 ? catalog.queue(last) : nullptr;
  if (only == nullptr) return count_of_queues(count);
  return fmt::format("queue '{}' in vhost '{}'", only->record.name, only->record.vhost);
}

void Chronicle::on_view(const controller::ViewUpdate& update, const definitions::Catalog& catalog,
                        Instant now) {
  bool is_news = update.members != view_.members();
  is_news |= !update.forgotten.empty() && !written_troubles_.empty();
  for (const auto& [id, after] : update.placed) {
    const definitions::Queue* queue = catalog.queue(id);
    if (queue == nullptr) continue;
    is_news = true;
    const controller::Placement& before = view_.placement(id, queue->record.first_placement);
    for (const controller::Replica copy : before.in_sync) {
      if (!replication::is_in_sync(after, copy.node)) fell_behind_[copy.node].add(id);
    }
    for (const controller::Replica copy : after.in_sync) {
      if (!replication::is_in_sync(before, copy.node)) caught_up_[copy.node].add(id);
    }
  }
  if (!is_news) return;
  quiet_at_ = now + burst_gap;
  overdue_at_ = std::min(overdue_at_, now + burst_length_max);
}

void Chronicle::write_if_due(const definitions::Catalog& catalog, const FailoverReport& failovers,
                             Instant now) {
  if (now < std::min(quiet_at_, overdue_at_)) return;
  quiet_at_ = overdue_at_ = never;
  write_failovers(failovers.recent);
  write_copies(catalog);
  write_standing(catalog);
}

void Chronicle::write_failovers(const std::deque<Failover>& recent) {
  const auto key = [](const Failover& one) {
    return std::tie(one.began_at, one.from_node, one.cause, one.queues);
  };
  for (auto event = recent.rbegin(); event != recent.rend(); ++event) {
    const bool is_written = std::any_of(written_failovers_.begin(), written_failovers_.end(),
                                        [&](const auto& old) { return key(old) == key(*event); });
    if (is_written || event->to_nodes == std::set{event->from_node}) continue;
    log::info("failover from {} ({}): {} moved to {} within {} ms", event->from_node,
              name_of(event->cause), count_of_queues(event->queues),
              fmt::join(event->to_nodes, ", "), event->ended_at - event->began_at);
  }
  written_failovers_ = recent;
}

void Chronicle::write_copies(const definitions::Catalog& catalog) {
  for (const auto& [node, queues] : std::exchange(fell_behind_, {})) {
    if (!view_.is_up(node)) continue;  // Its absence has a line of its own.
    log::info("{} left the in-sync copies of {}", view_.member(node)->name,
              queues.describe(catalog));
  }
  for (const auto& [node, queues] : std::exchange(caught_up_, {})) {
    const controller::Member* member = view_.member(node);
    if (member != nullptr)
      log::info("{} caught up with {}", member->name, queues.describe(catalog));
  }
}

void Chronicle::write_standing(const definitions::Catalog& catalog) {
  Tally unled;
  Tally short_of_copies;
  for (const QueueId id : catalog.queue_ids()) {
    const definitions::Queue& queue = *catalog.queue(id);
    const controller::Placement& placement = view_.placement(id, queue.record.first_placement);
    const std::size_t running = replication::running_copies(placement, view_);
    if (!replication::is_led(placement, view_)) {
      unled.add(id);
    } else if (running < replication::wanted_copies(queue.settings.mirroring, view_)) {
      short_of_copies.add(id);
    }
  }
  std::vector<std::string> parts;
  if (unled.count > 0) parts.push_back("no primary for " + unled.describe(catalog));
  if (short_of_copies.count > 0) {
    parts.push_back("too few in-sync copies of " + short_of_copies.describe(catalog));
  }
  const std::string troubles = fmt::to_string(fmt::join(parts, "; "));
  if (std::exchange(written_troubles_, troubles) == troubles) return;
  if (troubles.empty()) {
    log::info("every queue has a primary and all its copies");
  } else {
    log::warning("{}", troubles);
  }
}

}  // namespace warren::oversight
