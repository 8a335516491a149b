#include "oversight/observer.h"

#include <algorithm>
#include <memory>

#include "base/overloaded.h"
#include "queue/host.h"
#include "session/sessions.h"

namespace warren::oversight {
namespace {

constexpr std::size_t visits_per_turn_max = 2000;
constexpr Duration thinning_interval = 10min;

Readings read_all(const metering::TotalMeters& meters, WallMillis now,
                  const metering::Windows& windows) {
  return {meters.traffic.read(now, windows.traffic), meters.lengths.read(now, windows.lengths),
          meters.octets.read(now, windows.octets)};
}

std::uint64_t missing_from(const replication::Feed& feed, const queue::Figures& figures,
                           const controller::Placement& placement) {
  if (replication::is_in_sync(placement, feed.backup())) return 0;
  return feed.is_opening() ? figures.messages()
                           : std::min(feed.missing_count(), figures.messages());
}

std::uint64_t figure_of(const queue::Figures& figures, AskRanks::Figure figure) {
  using enum AskRanks::Figure;
  // clang-format off
  switch (figure) {
    case messages:           return figures.messages();
    case ready:              return figures.ready;
    case unacked:            return figures.unacked;
    case consumers:          return figures.consumers;
    case body_bytes:         return figures.body_bytes();
    case ready_body_bytes:   return figures.ready_body_bytes;
    case unacked_body_bytes: return figures.unacked_body_bytes;
    case memory_bytes:       return figures.memory_bytes;
    default:                 return 0;
  }
  // clang-format on
}

metering::Series series_of(const metering::QueueMeters& meters, AskRanks question, WallMillis now) {
  using enum AskRanks::Figure;
  // clang-format off
  switch (question.figure) {
    case messages:   return metering::depth_of(meters.lengths.read(now));
    case ready:      return meters.lengths.read(now)[metering::Length::ready];
    case unacked:    return meters.lengths.read(now)[metering::Length::unacked];
    case handed_out: return metering::handed_out(meters.traffic.read(now));
    default:         return meters.traffic.read(now)[question.traffic];
  }
  // clang-format on
}

}  // namespace

Observer::Observer(const replication::Surroundings& around, const registry::Registry& registry,
                   queue::Host& host, session::Sessions& sessions, metering::Meters& meters)
    : around_(around),
      registry_(registry),
      host_(host),
      sessions_(sessions),
      meters_(meters),
      failovers_(around.self, around.view),
      chronicle_(around.view) {}

void Observer::answer(NodeId asker, const Question& question, const Respond& respond) {
  std::visit(Overloaded{
                 [&](const Inquiry& inquiry) { respond(encoded(carry_out(inquiry))); },
                 [&](const AskTotals& asked) { respond(encoded(totals(asked))); },
                 [&](const AskExchanges& asked) { respond(encoded(exchanges(asked))); },
                 [&](const AskQueues& asked) { respond(encoded(queues(asked))); },
                 [&](const AskCounts& asked) { respond(encoded(counts(asked))); },
                 [&](AskRanks asked) { rank(asked, respond); },
                 [&](AskWorkload) { weigh(respond); },
                 [&](AskFailovers) { respond(encoded(failovers_.report())); },
                 [&](AskVitals) {
                   describe_node([respond](const std::string& text) { respond(encoded(text)); });
                 },
                 [&](DiskStalled) {
                   failovers_.on_disk_stalled(asker, around_.clock.wall_millis());
                   respond("");
                 },
             },
             question);
}

Findings Observer::carry_out(const Inquiry& inquiry) {
  if (!inquiry.reason_to_close) {
    return {.connections = sessions_.report(inquiry.selection, inquiry.windows)};
  }
  return {.closed = sessions_.close(inquiry.selection, *inquiry.reason_to_close)};
}

Totals Observer::totals(const AskTotals& question) const {
  const WallMillis now = around_.clock.wall_millis();
  Totals totals{.all = read_all(meters_.node, now, question.windows),
                .churn = meters_.churn.read(now, question.windows.traffic),
                .clients = sessions_.count(question.clients)};
  for (const auto& [name, meters] : meters_.vhosts()) {
    if (question.vhosts.contains(name))
      totals.vhosts[name] = read_all(*meters, now, question.windows);
  }
  return totals;
}

ExchangeReadings Observer::exchanges(const AskExchanges& question) const {
  ExchangeReadings found;
  for (const auto& [vhost, meters] : meters_.vhosts()) {
    if (!question.vhosts.contains(vhost)) continue;
    for (const auto& [name, meter] : meters->exchanges) {
      if (question.name && name != *question.name) continue;
      found.exchanges[{vhost, name}] = meter.read(around_.clock.wall_millis(), question.window);
    }
  }
  return found;
}

QueueReports Observer::queues(const AskQueues& question) {
  const WallMillis now = around_.clock.wall_millis();
  QueueReports reports;
  for (const QueueId id : question.ids) {
    const auto found = host_.queues().find(id);
    if (found == host_.queues().end()) continue;
    queue::LedQueue& queue = found->second;
    QueueReport& report =
        reports.emplace_back(QueueReport{id, queue.primary().epoch(), queue.measured_figures()});
    if (const metering::QueueMeters* meters = queue.meters()) {
      report.readings = {meters->traffic.read(now, question.windows.traffic),
                         meters->lengths.read(now, question.windows.lengths)};
    }
    for (const auto& [node, feed] : queue.primary().feeds()) {
      report.missing[node] = missing_from(feed, report.figures, queue.primary().placement());
    }
  }
  return reports;
}

Counts Observer::counts(const AskCounts& question) const {
  Counts counts;
  counts.reserve(question.ids.size());
  for (const QueueId id : question.ids) {
    const auto led = host_.queues().find(id);
    const auto answer = led != host_.queues().end() ? led->second.counts_at_rest() : std::nullopt;
    counts.emplace_back();
    if (answer) counts.back() = Count{answer->ready, answer->unacked, answer->consumers};
  }
  return counts;
}

void Observer::rank(AskRanks question, const Respond& respond) {
  const auto ranks = std::make_shared<Ranks>();
  const auto visit = [this, question, ranks](const queue::LedQueue& queue) {
    const std::int64_t rank = rank_of(queue, question);
    if (rank != 0) ranks->emplace_back(queue.primary().id(), rank);
  };
  walks_.push_back({visit, [ranks, respond] { respond(encoded(*ranks)); }});
}

std::int64_t Observer::rank_of(const queue::LedQueue& queue, AskRanks question) const {
  if (!question.is_rate && question.figure < AskRanks::Figure::handed_out) {
    return static_cast<std::int64_t>(figure_of(queue.figures(), question.figure));
  }
  const metering::QueueMeters* meters = queue.meters();
  if (meters == nullptr) return 0;
  const metering::Series series = series_of(*meters, question, around_.clock.wall_millis());
  return question.is_rate ? series.rate_thousandths : static_cast<std::int64_t>(series.value);
}

void Observer::weigh(const Respond& respond) {
  const auto workload =
      std::make_shared<Workload>(Workload{.routed = meters_.routed,
                                          .published_for_confirm = meters_.published_for_confirm,
                                          .enqueued = meters_.enqueued,
                                          .commits = meters_.commits,
                                          .disk_syncs = meters_.disk_syncs});
  walks_.push_back({[this, workload](const queue::LedQueue& queue) { add_queue(*workload, queue); },
                    [workload, respond] { respond(encoded(*workload)); }});
}

void Observer::add_queue(Workload& workload, const queue::LedQueue& queue) const {
  const replication::Primary& primary = queue.primary();
  const queue::Figures figures = queue.figures();
  const std::size_t in_sync = replication::running_copies(primary.placement(), around_.view);
  const std::size_t wanted = replication::wanted_copies(queue.settings().mirroring, around_.view);
  ++workload.queues;
  workload.figures += figures;
  workload.in_sync_copies += in_sync;
  workload.wanted_copies += wanted;
  if (in_sync < wanted) ++workload.under_replicated;
  if (figures.messages() == 0) return;
  for (const auto& [node, feed] : primary.feeds()) {
    workload.uncopied += missing_from(feed, figures, primary.placement());
  }
}

void Observer::on_view(const controller::ViewUpdate& update) {
  if (around_.postbox.self().shard != ShardIndex{0}) return;
  failovers_.on_view(update, registry_.catalog(), around_.clock.wall_millis());
  chronicle_.on_view(update, registry_.catalog(), around_.clock.now());
}

void Observer::on_definitions_changed(const definitions::Effects& effects) {
  const WallMillis now = around_.clock.wall_millis();
  const definitions::Catalog& catalog = registry_.catalog();
  for (const QueueId id : effects.added_queues) {
    const definitions::QueueRecord& record = catalog.queue(id)->record;
    if (record.first_placement.primary == around_.self &&
        around_.view.home(around_.self.node, id) == around_.postbox.self() &&
        record.type != definitions::QueueType::delayed) {
      meters_.churn.add(metering::Churn::queue_created, 1, now);
    }
  }
  for (const QueueId id : effects.removed_queues) {
    const auto led = host_.queues().find(id);
    if (led != host_.queues().end() && !led->second.is_hidden()) {
      meters_.churn.add(metering::Churn::queue_deleted, 1, now);
    }
    meters_.forget_queue(id, now);
  }
  for (const auto& [vhost, name] : effects.removed_exchanges) meters_.forget_exchange(vhost, name);
  if (effects.access_changed) {
    meters_.keep_vhosts([&](const std::string& name) { return catalog.vhost(name) != nullptr; });
  }
}

Instant Observer::end_turn() {
  // The renewals of the lease bring turns enough, so these set no timer.
  chronicle_.write_if_due(registry_.catalog(), failovers_.report(), around_.clock.now());
  if (around_.clock.now() >= thin_at_) {
    thin_at_ = around_.clock.now() + thinning_interval;
    meters_.thin(around_.clock.wall_millis());
  }
  if (walks_.empty()) return never;
  Walk& walk = walks_.front();
  const auto& queues = host_.queues();
  auto next = queues.upper_bound(walk.last_visited);
  for (std::size_t visits = 0; visits < visits_per_turn_max && next != queues.end();
       ++visits, ++next) {
    if (!next->second.is_hidden()) walk.visit(next->second);
    walk.last_visited = next->first;
  }
  if (next == queues.end()) {
    walk.finish();
    walks_.pop_front();
  }
  return around_.clock.now();
}

}  // namespace warren::oversight
