#include "queue/contents.h"

#include <algorithm>

namespace warren::queue {

using definitions::Overflow;
using definitions::QueueType;

Contents::Contents(const Setup& setup, const definitions::QueueSettings& settings)
    : settings_(settings),
      epoch_(setup.epoch),
      durable_(setup.durable),
      draft_(setup.draft),
      backlog_(setup.log, setup.budget.heads),
      departures_(setup.queue, setup.log, backlog_, setup.forwarder, setup.budget.departures,
                  setup.wake) {
  if (settings.type == QueueType::delayed) {
    delays_ = std::make_unique<Delays>(setup.log, setup.budget.delays);
  }
}

bool Contents::refuses_when_full() const {
  return settings_.overflow != Overflow::drop_head &&
         (settings_.max_length || settings_.max_length_bytes);
}

std::uint32_t Contents::room_for(const Batch& batch, Credit spare) {
  if (!refuses_when_full()) return batch.count;
  if (settings_.max_length_bytes) backlog_.measure();
  const std::uint64_t packed_bytes_each = batch.bytes.size() / batch.count;
  const std::uint64_t passing = std::min(spare.messages, spare.bytes / packed_bytes_each + 1);
  const std::uint64_t passing_bytes =
      passing * ((batch.body_bytes + batch.count - 1) / batch.count);

  std::uint64_t count = backlog_.count() + uncommitted_count_;
  std::uint64_t bytes = backlog_.body_bytes() + uncommitted_body_bytes_;
  std::uint32_t accepted = 0;
  for (const MessageView message : batch) {
    ++count;
    bytes += message.body.size();
    if (count - std::min(count, passing) > settings_.max_length.value_or(UINT64_MAX) ||
        bytes - std::min(bytes, passing_bytes) > settings_.max_length_bytes.value_or(UINT64_MAX)) {
      break;
    }
    ++accepted;
  }
  return accepted;
}

WallMillis Contents::expiry_of(const Publication& publication, WallMillis now) const {
  constexpr std::uint64_t ttl_ms_max = std::uint64_t{1} << 60;
  if (!publication.ttl_ms && !settings_.message_ttl_ms) return 0;
  const std::uint64_t ttl_ms =
      std::min({publication.ttl_ms.value_or(ttl_ms_max),
                settings_.message_ttl_ms.value_or(ttl_ms_max), ttl_ms_max});
  return std::max<WallMillis>(now + static_cast<WallMillis>(ttl_ms), 1);
}

// Each transient stretch between persistent ones costs the store a range of ids. A backlog in which
// they keep alternating is stored whole instead, so that its memory stays bounded.
bool Contents::should_store(bool must_last) {
  constexpr std::uint64_t stretches_max = 50'000;
  transient_stretches_ = std::min(transient_stretches_, backlog_.count() + uncommitted_count_);
  if (!must_last && last_was_stored_) {
    if (transient_stretches_ >= stretches_max) return true;
    ++transient_stretches_;
  }
  return last_was_stored_ = must_last;
}

IdRange Contents::append_to_lane(std::uint8_t lane, Run run) {
  std::uint64_t& offset = next_offsets_[lane];
  run.first = MessageId::first_of(lane, epoch_) + offset;
  offset += run.batch.count;
  return draft_.added.emplace_back(std::move(run)).ids();
}

Contents::Admission Contents::admit(Publication publication, Credit spare, WallMillis now) {
  const std::uint32_t accepted = room_for(publication.batch, spare);
  const auto lane =
      delays_ ? Delays::lane_for(publication.ttl_ms.value_or(0))
              : static_cast<std::uint8_t>(settings_.max_priority -
                                          std::min(publication.priority, settings_.max_priority));
  const bool must_last =
      durable_ && (publication.persistent || settings_.type == QueueType::quorum);
  Run rest{.persistent = should_store(must_last), .expires_at = expiry_of(publication, now)};
  rest.batch = std::move(publication.batch);
  const auto append = [&](Run run) {
    draft_.needs_sync = draft_.needs_sync || must_last;
    return append_to_lane(lane, std::move(run));
  };

  Admission admission{.expires = rest.expires_at != 0};
  if (accepted > 0) {
    admission.accepted = append(rest.take_front(accepted));
    admission.body_bytes = draft_.added.back().batch.body_bytes;
    uncommitted_count_ += accepted;
    uncommitted_body_bytes_ += admission.body_bytes;
  }
  if (rest.batch.count > 0 && settings_.overflow == Overflow::reject_publish_dlx &&
      settings_.dead_letter_exchange) {
    admission.dead_lettered = append(std::move(rest));
    Departures::announce(admission.dead_lettered, Departure::maxlen, draft_);
  }
  return admission;
}

void Contents::on_committed(const Admission& admission) {
  uncommitted_count_ -= admission.accepted.count;
  uncommitted_body_bytes_ -= admission.body_bytes;
  backlog_.add(admission.accepted, admission.body_bytes);
  if (admission.expires) fresh_.add(admission.accepted);
  if (admission.dead_lettered.count > 0) {
    departures_.start(admission.dead_lettered, Departure::maxlen);
  }
}

bool Contents::has_deliverable(WallMillis now) {
  while (const Run* head = backlog_.head()) {
    if (head->expires_at == 0 || head->expires_at > now || fresh_.contains(head->first))
      return true;
    drop(backlog_.take(UINT64_MAX, UINT64_MAX).run.ids(), Departure::expired);
  }
  return false;
}

void Contents::settle(IdRange ids, Settlement settlement) {
  switch (settlement) {
    case Settlement::ack:
      return remove(ids);
    case Settlement::reject:
      return drop(ids, Departure::rejected);
    case Settlement::requeue:
      return requeue(ids);
    case Settlement::unsend:
      return backlog_.put_back(ids, false);
  }
}

void Contents::requeue(IdRange ids) {
  if (settings_.type != QueueType::quorum) return backlog_.put_back(ids, true);
  while (ids.count > 0) {
    IdRange part = ids;
    if (backlog_.count_return(part, draft_) > settings_.delivery_limit.value_or(UINT64_MAX)) {
      drop(part, Departure::delivery_limit);
    } else {
      backlog_.put_back(part, true);
    }
    ids = {part.end(), ids.count - part.count};
  }
}

std::uint64_t Contents::purge() {
  const IdSet purged = backlog_.extract_all();
  for (const IdRange& ids : purged) remove(ids);
  return purged.count();
}

void Contents::remove(IdRange ids) {
  append_range(draft_.removed, ids);
  backlog_.forget(ids, draft_);
}

void Contents::drop(IdRange ids, Departure reason) {
  if (!settings_.dead_letter_exchange) return remove(ids);
  departures_.add(ids, reason, draft_);
}

WallMillis Contents::enforce(WallMillis now) {
  fresh_.clear();
  WallMillis due = 0;
  if (delays_) {
    due = release_delayed(now);
  } else {
    drop_expired(now);
    drop_overflow();
    due = drop_expired(now);
  }
  for (const IdRange& ids : departures_.run(draft_)) remove(ids);
  return due;
}

// Returns when to look at the front again, or 0.
WallMillis Contents::drop_expired(WallMillis now) {
  if (backlog_.count() == 0) return 0;
  // Remembering the front saves reading it from the store at every publish.
  const auto [front, expires_at, seen_at] = known_front_;
  if (expires_at == 0 || expires_at > now) {
    if (front == backlog_.ids().front().first) return expires_at;
    // A load after each of a consumer's turns might well be evicted before its next.
    const WallMillis look_at = std::min(seen_at + 1000, expires_at == 0 ? INT64_MAX : expires_at);
    if (backlog_.has_waited() && seen_at <= now && now < look_at) return look_at;
  }
  if (!has_deliverable(now)) return 0;
  known_front_ = {backlog_.head()->first, backlog_.head()->expires_at, now};
  backlog_.forget_waiting();
  return known_front_.expires_at;
}

void Contents::drop_overflow() {
  if (settings_.overflow != Overflow::drop_head) return;
  const std::uint64_t count_max = settings_.max_length.value_or(UINT64_MAX);
  while (backlog_.count() > count_max && backlog_.head() != nullptr) {
    drop(backlog_.take(backlog_.count() - count_max, UINT64_MAX).run.ids(), Departure::maxlen);
  }
  if (!settings_.max_length_bytes) return;
  backlog_.measure();
  // A message takes more bytes packed than its body has, so this never drops one too many.
  while (backlog_.body_bytes() > *settings_.max_length_bytes && backlog_.head() != nullptr) {
    const std::uint64_t excess_bytes = backlog_.body_bytes() - *settings_.max_length_bytes;
    drop(backlog_.take(UINT64_MAX, excess_bytes).run.ids(), Departure::maxlen);
  }
}

WallMillis Contents::release_delayed(WallMillis now) {
  delays_->add(backlog_.extract_all());
  // Each departure that waits costs memory, and a mark in the log.
  constexpr std::size_t waiting_departures_max = 256;
  while (departures_.waiting_count() < waiting_departures_max) {
    Delays::Step step = delays_->next(now);
    if (auto* release = std::get_if<Delays::Release>(&step)) {
      departures_.add(release->ids, Departure::delay_over, draft_, std::move(release->at_hand));
    } else if (auto* move = std::get_if<Delays::Move>(&step)) {
      // In one record, so that a crash or a failover finds the run in one place or the other.
      remove(move->run.ids());
      delays_->on_moved(append_to_lane(move->lane, std::move(move->run)));
    } else {
      return delays_->wake_at(now);
    }
  }
  return now + 1000;  // Or sooner, when a departure arrives.
}

}  // namespace warren::queue
