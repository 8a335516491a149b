#include "queue/lifetime.h"

#include <algorithm>

namespace warren::queue {
namespace {

// The gateway that asked for a deletion carries it out; this is in case it dies first.
constexpr Duration asker_deletes_within = 1s;
constexpr Duration deletion_retry_interval = 10s;

}  // namespace

Lifetime::Lifetime(QueueId queue, bool auto_delete, registry::Registry& registry, Instant now,
                   std::function<void()> wake)
    : queue_(queue),
      auto_delete_(auto_delete),
      registry_(registry),
      wake_(std::move(wake)),
      last_used_(now) {}

void Lifetime::on_last_consumer_left(Instant now, Duration grace) {
  last_used_ = now;
  if (auto_delete_) abandoned_at_ = now + grace;
}

void Lifetime::on_deletion_asked(Instant now) {
  is_doomed_ = true;
  delete_at_ = now + asker_deletes_within;
}

bool Lifetime::take_reprieve(Instant now) {
  if (!was_refused_ || !*was_refused_) return false;
  was_refused_.reset();
  is_doomed_ = false;
  spared_until_ = now + deletion_retry_interval;
  return true;
}

Instant Lifetime::review(Instant now, bool is_unused, std::optional<std::uint64_t> expires_ms) {
  if (!is_doomed_) {
    if (!is_unused) return never;
    const Instant expiry = expires_ms ? last_used_ + std::chrono::milliseconds(*expires_ms) : never;
    const Instant end = std::max(std::min(abandoned_at_, expiry), spared_until_);
    if (now < end) return end;
    is_doomed_ = true;
    delete_at_ = now;
  }
  if (now >= delete_at_) {
    delete_at_ = never;
    was_refused_ = std::make_shared<bool>(false);
    registry_.submit(definitions::DeleteQueue{queue_},
                     [refused = was_refused_, wake = wake_](const registry::Outcome& outcome) {
                       *refused = !outcome;
                       wake();
                     });
  }
  return delete_at_;
}

}  // namespace warren::queue
