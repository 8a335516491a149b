#include "queue/figures.h"

#include <algorithm>

#include "queue/queue.h"

// What a Queue counts and reports.
namespace warren::queue {
namespace {

// Reading more than this for their sizes would hold up the shard, or keep its disk busy.
constexpr std::uint64_t measured_messages_max = 2000;

}  // namespace

Figures& Figures::operator+=(const Figures& other) {
  ready += other.ready;
  unacked += other.unacked;
  consumers += other.consumers;
  ready_body_bytes += other.ready_body_bytes;
  unacked_body_bytes += other.unacked_body_bytes;
  persistent += other.persistent;
  in_memory += other.in_memory;
  in_memory_body_bytes += other.in_memory_body_bytes;
  memory_bytes += other.memory_bytes;
  return *this;
}

Tally& Queue::tally() {
  if (!tally_) [[unlikely]] {
    const QueueId id = primary_.id();
    tally_ = std::make_unique<Tally>(context_.meters, context_.clock, id,
                                     context_.registry.catalog().queue(id)->record.vhost);
  }
  return *tally_;
}

std::uint64_t Queue::unacked_count() const {
  std::uint64_t count = 0;
  for (const auto& [address, attachment] : attachments_) count += attachment.held.count();
  return count;
}

void Queue::tally_lengths() {
  if (is_hidden()) return;
  const std::uint64_t ready = contents_.backlog().count();
  const std::uint64_t unacked = unacked_count();
  // One that has been here before goes on with its counters.
  const bool is_back =
      !tally_ && !replication::is_first_epoch(epoch()) && context_.meters.has_queue(primary_.id());
  if (tally_ || is_back || ready + unacked > 0) tally().set_lengths(ready, unacked);
}

Figures Queue::figures() const {
  const Backlog& backlog = contents_.backlog();
  Figures figures{backlog.count(), unacked_count(), consumers_.count()};
  figures.ready_body_bytes =
      backlog.body_bytes() + backlog.unmeasured_count() * backlog.usual_body_bytes();
  figures.unacked_body_bytes = figures.unacked * backlog.usual_body_bytes();
  figures.memory_bytes = sizeof(Queue) + sizeof(replication::Primary);
  if (tally_) figures.memory_bytes += tally_->memory_bytes();
  if (figures.messages() == 0) return figures;

  const storage::Footprint footprint = primary_.log().footprint();
  figures.persistent = std::min(footprint.persistent_count, figures.messages());
  figures.in_memory = std::min(footprint.resident_count, figures.messages());
  figures.in_memory_body_bytes = std::min(footprint.resident_body_bytes, figures.body_bytes());
  figures.memory_bytes += footprint.memory_bytes;
  return figures;
}

std::optional<Answer> Queue::counts_at_rest() const {
  const bool is_at_rest = is_active() && !lifetime_.is_doomed() && waiters_.empty() &&
                          draft_index() == primary_.committed();
  return is_at_rest ? std::optional(counts()) : std::nullopt;
}

Figures Queue::measured_figures() {
  Backlog& backlog = contents_.backlog();
  if (backlog.unmeasured_count() <= measured_messages_max) backlog.measure();
  Figures measured = figures();
  if (measured.unacked == 0 || measured.unacked > measured_messages_max) return measured;
  IdSet held = all_held().intersection(primary_.log().live());
  std::uint64_t held_bytes = 0;
  if (measure_bodies(primary_.log(), held, held_bytes)) measured.unacked_body_bytes = held_bytes;
  return measured;
}

}  // namespace warren::queue
