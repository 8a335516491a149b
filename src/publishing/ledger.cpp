#include "publishing/ledger.h"

#include <algorithm>
#include <utility>

namespace warren::publishing {
namespace {

void extend(std::vector<Stretch>& outcomes, Stretch next) {
  if (next.count == 0) return;
  if (!outcomes.empty() && outcomes.back().accepted == next.accepted) {
    outcomes.back().count += next.count;
  } else {
    outcomes.push_back(next);
  }
}

}  // namespace

Ledger::Ledger(queue::Gateway& gateway, std::function<void()> on_progress)
    : gateway_(gateway), on_progress_(std::move(on_progress)) {}

void Ledger::send(Shipment shipment, bool reported) {
  const auto number = static_cast<std::uint32_t>(first_number_ + entries_.size());
  Entry& entry = entries_.emplace_back();
  entry.cost_bytes = shipment.cost_bytes();
  entry.unanswered = shipment.parts.size();
  entry.reported = reported;
  open_bytes_ += entry.cost_bytes;
  std::uint64_t token = std::uint64_t{number} << 32;
  for (Shipment::Part& part : shipment.parts) {
    gateway_.publish(part.queue, std::move(part.publication), shared_from_this(), token++);
  }
  if (reported) entry.shipment = std::move(shipment);
  if (entry.unanswered == 0) on_progress_();
}

void Ledger::on_published(std::uint64_t token, std::uint32_t accepted) {
  const std::uint32_t index = static_cast<std::uint32_t>(token >> 32) - first_number_;
  WARREN_CHECK(index < entries_.size());
  Entry& entry = entries_[index];
  if (entry.reported) {
    const Span spans = entry.shipment.parts[static_cast<std::uint32_t>(token)].spans;
    for (const Span span : std::span(entry.shipment.spans).subspan(spans.first, spans.count)) {
      const std::uint32_t taken = std::min(accepted, span.count);
      accepted -= taken;
      if (taken < span.count) entry.refused.push_back({span.first + taken, span.count - taken});
    }
  }
  if (--entry.unanswered == 0 && index == 0) on_progress_();
}

void Ledger::collect(std::vector<Stretch>& outcomes) {
  for (; !entries_.empty() && entries_.front().unanswered == 0; entries_.pop_front()) {
    report(entries_.front(), outcomes);
    open_bytes_ -= entries_.front().cost_bytes;
    ++first_number_;
  }
}

void Ledger::report(Entry& entry, std::vector<Stretch>& outcomes) {
  std::sort(entry.refused.begin(), entry.refused.end(),
            [](Span left, Span right) { return left.first < right.first; });
  std::uint32_t next = 0;
  for (const Span refused : entry.refused) {
    if (refused.end() <= next) continue;
    const std::uint32_t first = std::max(refused.first, next);
    extend(outcomes, {first - next, true});
    extend(outcomes, {refused.end() - first, false});
    next = refused.end();
  }
  extend(outcomes, {entry.shipment.count - next, true});
}

}  // namespace warren::publishing
