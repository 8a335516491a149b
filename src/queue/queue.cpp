#include "queue/queue.h"

#include <algorithm>

namespace warren::queue {
namespace {

constexpr Duration lazy_append_delay = 2ms;
// A node that is only suspected may come back with its consumers.
constexpr Duration lost_consumers_grace = 5s;
constexpr Duration seal_after = 1s;
// Consumers take strict turns, except through a long backlog, where that would only cost time.
constexpr std::uint64_t strict_turns_count_max = 1024;
constexpr std::uint64_t long_turn_messages = 32;

std::function<void()> waker(QueueContext& context, QueueId queue) {
  return [&context, queue] { context.schedule.touch(queue); };
}

}  // namespace

Queue::Queue(QueueContext& context, replication::Primary& primary,
             const definitions::Queue& definition)
    : context_(context),
      primary_(primary),
      ledger_(primary.log().marks()),
      exposure_(primary.log().marks()),
      contents_(
          {primary.id(), primary.epoch(), definitions::is_durable(definition.record), primary.log(),
           draft_, context.forwarder, context.budget, waker(context, primary.id())},
          definition.settings),
      consumers_(definition.settings.single_active_consumer),
      lifetime_(primary.id(), definition.record.auto_delete, context.registry, context.clock.now(),
                waker(context, primary.id())) {}

void Queue::on_attach(io::Address from, Token token, const Attach& attach) {
  // A node that has been marked down since attaches again when it hears of that.
  if (attach.epoch != primary_.epoch() ||
      !context_.view.has_run_since({from.node, attach.incarnation}, attach.horizon.view_index)) {
    return;
  }
  Attachment& attachment = attachments_[from];
  const bool had_consumers = consumers_.count() > 0;
  release(attachment, attach.held);
  Backlog& backlog = contents_.backlog();
  for (const IdRange& ids : attach.held.intersection(backlog.ids())) {
    backlog.extract(ids);
    attachment.held.add(ids);
  }
  Attached attached{attach.held};
  attached.disowned.remove(attachment.held);
  attachment = {.address = from,
                .incarnation = attach.incarnation,
                .view_index = attach.horizon.view_index,
                .token = token,
                .held = std::move(attachment.held),
                .replies = {std::move(attached)}};
  for (const Consume& consume : attach.consumers) handle(attachment, consume);
  if (had_consumers) on_consumers_left(0s);
}

void Queue::release(Attachment& attachment, const IdSet& kept) {
  consumers_.remove_all(attachment);
  IdSet returned = attachment.held;
  returned.remove(kept);
  attachment.held.remove(returned);
  for (const IdRange& ids : returned) contents_.settle(ids, Settlement::requeue);
}

void Queue::suspend(Attachment& attachment) {
  consumers_.pause_all(attachment);
  attachment.is_suspended = true;
  attachment.replies = {Detached{}};
}

void Queue::on_link_up(NodeId node) {
  for (auto& [address, attachment] : attachments_) {
    if (address.node == node) suspend(attachment);
  }
}

void Queue::on_members_changed() {
  const bool had_consumers = consumers_.count() > 0;
  for (auto entry = attachments_.begin(); entry != attachments_.end();) {
    Attachment& attachment = entry->second;
    if (context_.view.has_run_since(attachment.node(), attachment.view_index)) {
      ++entry;
    } else {
      release(attachment, {});
      entry = attachments_.erase(entry);
    }
  }
  if (had_consumers) on_consumers_left(lost_consumers_grace);
}

Attachment* Queue::attachment_for(io::Address address, Token token) {
  const auto found = attachments_.find(address);
  const bool is_current =
      found != attachments_.end() && found->second.token == token && !found->second.is_suspended;
  return is_current ? &found->second : nullptr;
}

void Queue::on_requests(io::Address from, Token token, std::vector<Request>& requests) {
  Attachment* attachment = attachment_for(from, token);
  if (attachment == nullptr) return;
  for (Request& request : requests) {
    std::visit([&](auto& one) { handle(*attachment, one); }, request);
  }
}

void Queue::handle(Attachment& from, Publish& publish) {
  if (lifetime_.is_doomed()) return;
  Stored stored{publish.sequence, 0, {}};
  if (const auto original = ledger_.outcome(from.address, from.incarnation, publish)) {
    stored.accepted = *original;
  } else {
    const Credit spare = contents_.refuses_when_full() ? consumers_.spare(UINT32_MAX) : Credit{};
    stored.admission = contents_.admit(publish.publication, spare, context_.clock.wall_millis());
    stored.accepted = static_cast<std::uint32_t>(stored.admission.accepted.count);
    stored.arrived_at = context_.clock.now();
    ledger_.record(from.address, from.incarnation, publish, stored.accepted, draft_);
  }
  append_at_ = Instant::min();
  waiters_.push({draft_index(), from.address, from.token, stored});
}

void Queue::handle(Attachment& from, const Settle& settle) {
  const bool is_final = is_final_settlement(settle.settlement);
  for (const IdRange& ids : settle.ids) {
    std::uint64_t held_count = 0;
    from.held.for_each_within(ids, [&](IdRange part) {
      held_count += from.held.remove(part);
      contents_.settle(part, settle.settlement);
    });
    if (held_count > 0) tally().on_settled(held_count, settle.settlement);
    if (is_final && held_count < ids.count) settle_foreign(ids, settle.settlement);
  }
  if (!is_final) return;
  const Waiter waiter{draft_index(), from.address, from.token, Reply{Settled{settle.sequence}}};
  const bool extends_last = !settlers_.empty() && settlers_.back().token == waiter.token &&
                            settlers_.back().index == waiter.index;
  if (extends_last) {
    settlers_.back() = waiter;
  } else {
    settlers_.push(waiter);
  }
}

// The ack of a client whose node was thought dead still counts, wherever the message is now.
void Queue::settle_foreign(IdRange ids, Settlement settlement) {
  Backlog& backlog = contents_.backlog();
  backlog.ids().for_each_within(ids, [&](IdRange part) {
    backlog.extract(part);
    contents_.settle(part, settlement);
  });
  for (auto& entry : attachments_) {
    IdSet& held = entry.second.held;
    held.for_each_within(ids, [&](IdRange part) {
      held.remove(part);
      contents_.settle(part, settlement);
    });
  }
}

void Queue::handle(Attachment& from, const Ask& ask) {
  if (ask.question == Question::get) {
    // Its place behind earlier publications is enough; it need not wait for acks to be copied.
    return waiters_.push({1, from.address, from.token, ask});
  }
  draft_.needs_sync = draft_.needs_sync || ask.question == Question::sync;
  append_at_ = Instant::min();
  waiters_.push({draft_index(), from.address, from.token, ask});
}

void Queue::handle(Attachment& from, const Consume& consume) {
  const Outcome outcome = lifetime_.is_doomed() ? Outcome::deleted : consumers_.add(from, consume);
  from.replies.emplace_back(Started{consume.consumer, outcome});
  if (outcome != Outcome::ok) return;
  lifetime_.on_consumer_arrived();
  unseal();
}

void Queue::handle(Attachment& from, const Allow& allow) {
  consumers_.allow(from, allow.consumer, allow.total);
}

void Queue::handle(Attachment& from, const Pause& pause) {
  consumers_.pause(from, pause.consumer);
  from.replies.emplace_back(Paused{pause.consumer});
}

void Queue::handle(Attachment& from, const Cancel& cancel) {
  const bool had_consumers = consumers_.count() > 0;
  consumers_.remove(from, cancel.consumer);
  if (had_consumers) on_consumers_left(0s);
}

replication::Index Queue::draft_index() const {
  return primary_.last() + (draft_.empty() && !draft_.needs_sync ? 0 : 1);
}

void Queue::append_draft() {
  const Instant now = context_.clock.now();
  if (draft_index() == primary_.last()) {
    append_at_ = never;
  } else if (now < append_at_) {
    append_at_ = std::min(append_at_, now + lazy_append_delay);
  } else {
    primary_.append(std::exchange(draft_, {}));
    append_at_ = never;
  }
}

Instant Queue::run() {
  review_lifetime();
  Instant next = review_seal();
  do {
    append_draft();
    finish_committed();
  } while (append_at_ == Instant::min());
  append_draft();
  while (!settlers_.empty() && settlers_.front().index <= primary_.committed()) {
    Waiter waiter = settlers_.pop();
    reply(waiter, std::get<Reply>(std::move(waiter.work)));
  }
  go_on_measuring();
  contents_.backlog().keep_head_if_affordable();
  tally_lengths();
  send_replies();

  next = std::min({next, append_at_, review_lifetime()});
  if (next_due_ != 0) {
    // The wall clock may jump, so it is read again now and then.
    const WallMillis wait_ms =
        std::clamp<WallMillis>(next_due_ - context_.clock.wall_millis(), 1, 60'000);
    next = std::min(next, context_.clock.now() + std::chrono::milliseconds(wait_ms));
  }
  return next;
}

void Queue::finish_committed() {
  const auto is_ready = [&] {
    return !waiters_.empty() && waiters_.front().index <= primary_.committed();
  };
  while (true) {
    while (is_ready() && !std::holds_alternative<Ask>(waiters_.front().work)) {
      Waiter waiter = waiters_.pop();
      if (std::holds_alternative<Moved>(waiter.work)) {
        contents_.on_moves_committed();
        continue;
      }
      if (const Stored* stored = std::get_if<Stored>(&waiter.work)) {
        contents_.on_committed(stored->admission);
        if (stored->arrived_at) tally().on_committed(stored->accepted, *stored->arrived_at);
        waiter.work = Reply{Published{stored->sequence, stored->accepted}};
      }
      reply(waiter, std::get<Reply>(std::move(waiter.work)));
    }
    if (!is_active()) return;
    dispatch();
    if (!is_ready()) break;
    const Waiter asker = waiters_.front();
    if (!answer(asker, std::get<Ask>(asker.work))) return;
    waiters_.pop();
  }
  // A queue that nobody is reading keeps none of its backlog in memory of its own.
  if (consumers_.count() == 0 && lifetime_.last_used() != context_.clock.now())
    contents_.backlog().release_head();
}

bool Queue::is_active() const {
  return !is_collecting_ && primary_.committed() > 0;
}

IdSet Queue::all_held() const {
  IdSet held;
  for (const auto& [address, attachment] : attachments_) held.add(attachment.held);
  return held;
}

void Queue::unseal() {
  if (!exposure_.is_sealed() || is_leaving()) return;
  exposure_.open(primary_.last() + 1, draft_);
  append_at_ = Instant::min();
}

Instant Queue::review_seal() {
  if (exposure_.is_sealed() || !is_active()) return never;
  if (!is_leaving()) {
    if (consumers_.count() > 0) return never;
    if (context_.clock.now() < lifetime_.last_used() + seal_after)
      return lifetime_.last_used() + seal_after;
  }
  IdSet handed_out = all_held();
  handed_out.add(contents_.backlog().seen());
  exposure_.seal(handed_out, draft_);
  append_at_ = Instant::min();
  return never;
}

bool Queue::may_hand_out() {
  unseal();
  if (!exposure_.is_open(primary_.committed())) return false;
  // A primary that has been cut off must not hand out, unmarked, what its successor has delivered.
  if (primary_.placement().in_sync.size() == 1 || context_.clock.now() < context_.trusted_until) {
    return true;
  }
  context_.awaiting_trust.insert(primary_.id());
  return false;
}

void Queue::dispatch() {
  const WallMillis now = context_.clock.wall_millis();
  Backlog& backlog = contents_.backlog();
  while (consumers_.any_ready() && contents_.has_deliverable(now) && may_hand_out()) {
    Consumers::Turn turn = consumers_.next();
    if (turn.is_shared) {
      const bool is_long = backlog.count() > strict_turns_count_max;
      turn.credit.messages = std::min(turn.credit.messages, is_long ? long_turn_messages : 1);
    }
    Delivery delivery = backlog.take(turn.credit.messages, turn.credit.bytes);
    consumers_.charge(delivery.run);
    tally().on_handed_out(delivery, metering::way_out(/*is_get=*/false, turn.no_ack));
    turn.attachment->held.add(delivery.run.ids());
    turn.attachment->replies.emplace_back(Delivered{turn.consumer, std::move(delivery)});
  }
  next_due_ = contents_.enforce(now);
  if (!contents_.close_moves()) return;
  append_at_ = Instant::min();
  waiters_.push({draft_index(), {}, {}, Moved{}});
}

void Queue::on_consumers_left(Duration grace) {
  if (consumers_.count() == 0) lifetime_.on_last_consumer_left(context_.clock.now(), grace);
}

Instant Queue::review_lifetime() {
  const Instant now = context_.clock.now();
  // The gateways have to repeat what a doomed queue ignored.
  if (lifetime_.take_reprieve(now)) {
    for (auto& [address, attachment] : attachments_) suspend(attachment);
  }
  return lifetime_.review(now, consumers_.count() == 0 && is_active(),
                          contents_.settings().expires_ms);
}

void Queue::reply(const Waiter& waiter, Reply reply) {
  if (Attachment* attachment = attachment_for(waiter.address, waiter.token)) {
    attachment->replies.push_back(std::move(reply));
  }
}

void Queue::send_replies() {
  for (auto& [address, attachment] : attachments_) {
    if (attachment.replies.empty()) continue;
    context_.postbox.send(address, io::Protocol::from_queue, primary_.id(), attachment.token,
                          attachment.replies);
    attachment.replies.clear();
  }
}

}  // namespace warren::queue
