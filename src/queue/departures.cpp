#include "queue/departures.h"

#include "queue/marks.h"

namespace warren::queue {
namespace {

constexpr std::uint64_t part_overhead_bytes = 512;
// About what its history adds. Counting it also keeps a turn short when many small ones die at
// once.
constexpr std::uint64_t message_overhead_bytes = 384;

using DepartureMark = std::pair<std::uint64_t, Departure>;

}  // namespace

Departures::Departures(QueueId queue, storage::Log& log, Backlog& backlog, Forwarder& forwarder,
                       Share& memory, std::function<void()> wake)
    : queue_(queue),
      log_(log),
      forwarder_(forwarder),
      in_flight_(memory),
      inbox_(std::make_shared<Inbox>(Inbox{{}, std::move(wake)})) {
  for_each_mark<DepartureMark>(log.marks(), MarkKind::departure, [&](MarkKey key, auto mark) {
    const IdRange ids{{key.high, key.low}, mark.first};
    backlog.extract(ids);
    start(ids, mark.second);
  });
}

void Departures::announce(IdRange ids, Departure reason, Change& change) {
  set_mark(change, mark_key(MarkKind::departure, ids.first), DepartureMark{ids.count, reason});
}

void Departures::add(IdRange ids, Departure reason, Change& change, Run at_hand) {
  // Joining neighbours keeps the marks few while a target is down.
  if (at_hand.batch.count == 0 && !waiting_.empty() && waiting_.back().reason == reason &&
      waiting_.back().ids.end() == ids.first) {
    waiting_.back().ids.count += ids.count;
  } else {
    waiting_.push({ids, ids.first, reason, std::move(at_hand)});
  }
  const MessageId marked = waiting_.back().marked;
  // Only a mark's last value in a record counts.
  if (!change.marked.empty() &&
      change.marked.back().first == mark_key(MarkKind::departure, marked)) {
    change.marked.pop_back();
  }
  announce({marked, ids.end() - marked}, reason, change);
}

std::vector<IdRange> Departures::run(Change& change) {
  std::vector<IdRange> arrived;
  for (const Part& part : std::exchange(inbox_->arrived, {})) {
    in_flight_.set(in_flight_.bytes() - part.cost_bytes);
    append_range(arrived, part.ids);
    if (--parts_in_flight_[part.marked] == 0) parts_in_flight_.erase(part.marked);
    erase_mark_if_done(part.marked, change);
  }
  while (!waiting_.empty() && in_flight_.bytes() < window_bytes() && forward_next(change)) {
  }
  return arrived;
}

void Departures::erase_mark_if_done(MessageId marked, Change& change) const {
  const bool has_more_to_forward = !waiting_.empty() && waiting_.front().marked == marked;
  if (has_more_to_forward || parts_in_flight_.contains(marked)) return;
  erase_mark(change, mark_key(MarkKind::departure, marked));
}

std::uint64_t Departures::window_bytes() const {
  return in_flight_.share().portion_bytes(4 << 10, 4 << 20);
}

bool Departures::forward_next(Change& change) {
  Entry& entry = waiting_.front();
  // An inherited range may have gaps, where parts had arrived or were transient.
  const std::optional<IdRange> live = log_.live().first_within(entry.ids);
  if (!live) {
    erase_mark_if_done(waiting_.pop().marked, change);
    return true;
  }
  std::optional<Run> stored =
      entry.at_hand.batch.count > 0 ? std::exchange(entry.at_hand, {}) : log_.read(live->first);
  if (!stored) return false;

  const Run run = stored->take_front(std::min(live->count, window_bytes() / message_overhead_bytes),
                                     window_bytes());
  const Departure reason = entry.reason;
  const std::uint64_t overhead_bytes =
      part_overhead_bytes + run.batch.count * message_overhead_bytes;
  const Part part{run.ids(), run.batch.bytes.size() + overhead_bytes, entry.marked};
  ++parts_in_flight_[part.marked];
  entry.ids = {run.ids().end(), entry.ids.end() - run.ids().end()};
  if (!log_.live().first_within(entry.ids)) waiting_.pop();
  in_flight_.set(in_flight_.bytes() + part.cost_bytes);
  forwarder_.forward(queue_, run, reason, [part, weak = std::weak_ptr(inbox_)] {
    if (const std::shared_ptr<Inbox> inbox = weak.lock()) {
      inbox->arrived.push_back(part);
      inbox->wake();
    }
  });
  return true;
}

}  // namespace warren::queue
