#include "queue/proxy.h"

#include <algorithm>

#include "base/log.h"
#include "replication/messages.h"
#include "replication/placement_rules.h"

namespace warren::queue {
namespace {

std::uint64_t saturating_sum(std::uint64_t left, std::uint64_t right) {
  return left + std::min(right, UINT64_MAX - left);
}

std::uint64_t saturating_difference(std::uint64_t left, std::uint64_t right) {
  return left - std::min(left, right);
}

}  // namespace

void Proxy::send(Request request) {
  if (state_ >= State::attaching) outbox_.push_back(std::move(request));
}

Publish Proxy::request_for(const PendingPublish& publish) const {
  return {publish.sequence, publishes_.front().sequence, publish.publication};
}

void Proxy::publish(Publication publication, std::shared_ptr<PublishListener> listener,
                    std::uint64_t token) {
  WARREN_CHECK(publication.batch.count > 0);
  seal_settlement();
  publishes_.push({context_.next_sequence(), std::move(publication), std::move(listener), token});
  send(request_for(publishes_.back()));
}

void Proxy::consume(ConsumerId consumer, ConsumerTerms terms, ConsumerListener& listener) {
  seal_settlement();
  subscriptions_.emplace(consumer, Subscription{&listener, terms});
  context_.queue_of.emplace(consumer, id_);
  send(Consume{consumer, terms});
}

void Proxy::allow(ConsumerId consumer, Credit allowance) {
  Subscription& subscription = subscriptions_.at(consumer);
  subscription.allowance = allowance;
  ++subscription.allow_calls;
  mark_changed(consumer, subscription);
}

void Proxy::mark_changed(ConsumerId consumer, Subscription& subscription) {
  if (!std::exchange(subscription.is_changed, true)) changed_.push_back(consumer);
}

void Proxy::cancel(ConsumerId consumer) {
  subscriptions_.erase(consumer);
  context_.queue_of.erase(consumer);
  send(Cancel{consumer});
}

void Proxy::settle(IdRange ids, Settlement settlement) {
  if (settlement != open_settlement_.settlement) seal_settlement();
  open_settlement_.settlement = settlement;
  append_range(open_settlement_.ids, ids);
}

void Proxy::seal_settlement() {
  if (open_settlement_.ids.empty()) return;
  Settle settle = std::exchange(open_settlement_, {});
  settle.sequence = context_.next_sequence();
  for (const IdRange& ids : settle.ids) held_.remove(ids);
  // A return needs no repeating: an Attach returns whatever it does not claim.
  if (is_final_settlement(settle.settlement)) settles_.push(settle);
  send(std::move(settle));
}

void Proxy::ask(Ask request, std::function<void(Answer)> done) {
  seal_settlement();
  request.sequence = context_.next_sequence();
  asks_.emplace(request.sequence, PendingAsk{request, std::move(done)});
  send(request);
}

bool Proxy::has_uncommitted() const {
  return !publishes_.empty() || !settles_.empty() || !open_settlement_.ids.empty();
}

bool Proxy::is_idle() const {
  return !has_uncommitted() && asks_.empty() && subscriptions_.empty() && held_.empty();
}

void Proxy::detach() {
  if (state_ != State::unknown) state_ = State::detached;
  token_ = {};
  outbox_.clear();
}

bool Proxy::flush() {
  seal_settlement();
  const definitions::Queue* queue = context_.registry.catalog().queue(id_);
  if (queue == nullptr) {
    give_up(Outcome::deleted);
    settles_ = {};
    open_settlement_ = {};
    held_.clear();
    return !is_idle();
  }
  const controller::Placement& placement =
      context_.view.placement(id_, queue->record.first_placement);
  if (placement.epoch != epoch_) on_new_epoch(placement);
  if (!replication::is_led(placement, context_.view) && !await_heir(*queue, placement)) {
    give_up(Outcome::down);
    return true;
  }
  if (state_ == State::detached || (state_ == State::unknown && !is_idle())) attach();
  grant_credit();
  if (state_ == State::attached && !outbox_.empty()) {
    ToQueue requests = std::move(outbox_);
    context_.postbox.send(primary_, io::Protocol::to_queue, id_, token_, requests);
    outbox_ = std::get<std::vector<Request>>(std::move(requests));
    outbox_.clear();
  }
  return true;
}

// False if the queue is down, so that there is nobody to wait for.
bool Proxy::await_heir(const definitions::Queue& queue, const controller::Placement& placement) {
  const replication::LogTerms terms = replication::terms_of(queue.record, queue.settings);
  const std::optional<NodeId> heir = replication::heir(id_, terms, placement, context_.view);
  if (heir && (has_uncommitted() || !asks_.empty())) {
    context_.postbox.send(context_.view.home(*heir, id_), io::Protocol::replication, id_,
                          replication::Token{}, replication::Message{replication::Hurry{}});
  }
  return heir || !replication::is_down(terms.durable, placement, context_.view);
}

void Proxy::on_new_epoch(const controller::Placement& placement) {
  detach();
  state_ = State::unknown;
  epoch_ = placement.epoch;
  primary_.node = placement.primary.node;
  std::vector<ConsumerId> to_tell;
  for (const auto& [consumer, subscription] : subscriptions_) {
    if (subscription.has_started && subscription.terms.cancel_on_failover)
      to_tell.push_back(consumer);
  }
  for (const ConsumerId consumer : to_tell) end(consumer, Outcome::down);
}

void Proxy::attach() {
  seal_settlement();
  state_ = State::attaching;
  primary_ = context_.view.home(primary_.node, id_);
  token_ = Token{context_.random.next()};
  log::debug("Shard {} of node {:016x} attaches to queue {:016x} in epoch {}",
             raw(context_.postbox.self().shard), raw(context_.self.node), raw(id_), raw(epoch_));
  Attach attach{context_.gate.horizon(), epoch_, context_.self.incarnation, held_, {}};
  for (auto& [consumer, subscription] : subscriptions_) {
    attach.consumers.push_back({consumer, subscription.terms, subscription.has_received});
    subscription.received = subscription.granted = {};
    subscription.is_pausing = false;
    mark_changed(consumer, subscription);
  }

  std::map<Sequence, Request> unanswered;
  for (const PendingPublish& publish : publishes_) {
    unanswered.emplace(publish.sequence, request_for(publish));
  }
  for (const Settle& settle : settles_) {
    for (const IdRange& ids : settle.ids) attach.held.add(ids);
    unanswered.emplace(settle.sequence, settle);
  }
  for (const auto& [sequence, ask] : asks_) unanswered.emplace(sequence, ask.request);
  for (auto& [sequence, request] : unanswered) send(std::move(request));
  context_.postbox.send(primary_, io::Protocol::to_queue, id_, token_, ToQueue{std::move(attach)});
}

void Proxy::grant_credit() {
  for (const ConsumerId consumer : changed_) {
    const auto found = subscriptions_.find(consumer);
    if (found == subscriptions_.end()) continue;
    Subscription& subscription = found->second;
    subscription.is_changed = false;
    if (subscription.is_pausing) continue;

    const Credit total{
        saturating_sum(subscription.received.messages, subscription.allowance.messages),
        saturating_sum(subscription.received.bytes, subscription.allowance.bytes)};
    // The byte allowance moves with every write to the socket. Only a large move is worth a
    // message.
    const std::uint64_t open_bytes =
        saturating_difference(subscription.granted.bytes, subscription.received.bytes);
    const std::uint64_t wanted_bytes = subscription.allowance.bytes;
    const bool bytes_moved =
        open_bytes < wanted_bytes - wanted_bytes / 2 || open_bytes / 2 > wanted_bytes;
    if (total.messages == subscription.granted.messages && !bytes_moved) continue;
    subscription.granted = total;
    send(Allow{consumer, total});
  }
  changed_.clear();
}

void Proxy::give_up(Outcome outcome) {
  detach();
  // Callbacks may add more, which is left for the next flush.
  for (const PendingPublish& publish : std::exchange(publishes_, {})) {
    const std::uint32_t accepted =
        outcome == Outcome::deleted ? publish.publication.batch.count : 0;
    publish.listener->on_published(publish.token, accepted);
  }
  std::vector<ConsumerId> consumers;
  consumers.reserve(subscriptions_.size());
  for (const auto& [consumer, subscription] : subscriptions_) consumers.push_back(consumer);
  for (const ConsumerId consumer : consumers) end(consumer, outcome);
  for (auto& [sequence, ask] : std::exchange(asks_, {})) {
    if (outcome == Outcome::deleted) {
      answer_once_deleted(std::move(ask), {.outcome = outcome});
    } else {
      ask.done({.outcome = outcome});
    }
  }
}

void Proxy::end(ConsumerId consumer, Outcome outcome) {
  const auto ended = subscriptions_.extract(consumer);
  if (!ended) return;
  context_.queue_of.erase(consumer);
  if (ended.mapped().has_started) {
    ended.mapped().listener->on_ended();
  } else {
    ended.mapped().listener->on_started(outcome);
  }
}

void Proxy::answer_once_deleted(PendingAsk ask, Answer answer) {
  context_.registry.submit(
      definitions::DeleteQueue{id_},
      [ask = std::move(ask), answer = std::move(answer)](const registry::Outcome& outcome) {
        const Outcome otherwise =
            is_removal(ask.request.question) ? Outcome::undeletable : Outcome::down;
        ask.done(outcome ? answer : Answer{.outcome = otherwise});
      });
}

void Proxy::on_replies(Token token, std::vector<Reply>& replies) {
  for (Reply& reply : replies) {
    if (token != token_) return;
    std::visit([this](auto& one) { handle(one); }, reply);
  }
}

void Proxy::handle(const Attached& attached) {
  state_ = State::attached;
  held_.remove(attached.disowned);
}

void Proxy::handle(Delivered& delivered) {
  const IdRange ids = delivered.delivery.run.ids();
  const std::uint64_t bytes = delivered.delivery.run.batch.bytes.size();
  held_.add(ids);
  const auto found = subscriptions_.find(delivered.consumer);
  if (found == subscriptions_.end() || found->second.is_pausing)
    return settle(ids, Settlement::unsend);

  Subscription& subscription = found->second;
  subscription.has_received = true;
  // A message that another consumer handed back unseen may come after later ones. It is marked, so
  // that a consumer's first deliveries are always in order.
  MessageId& next_first = subscription.next_first_by_lane[ids.first.lane()];
  bool& redelivered = delivered.delivery.redelivered;
  redelivered = redelivered || ids.first < next_first;
  subscription.received.messages += ids.count;
  subscription.received.bytes += bytes;
  if (subscription.allowance.messages != UINT64_MAX) {
    subscription.allowance.messages =
        saturating_difference(subscription.allowance.messages, ids.count);
  }
  subscription.allowance.bytes = saturating_difference(subscription.allowance.bytes, bytes);
  mark_changed(delivered.consumer, subscription);
  const std::uint64_t grants_before = subscription.allow_calls;
  const std::uint32_t taken = subscription.listener->on_delivery(delivered.delivery);
  if (taken < ids.count) settle({ids.first + taken, ids.count - taken}, Settlement::unsend);

  // The listener may have cancelled itself.
  if (!subscriptions_.contains(delivered.consumer)) return;
  if (!redelivered && taken > 0) next_first = ids.first + taken;
  if (taken == ids.count) return;
  if (subscription.allow_calls == grants_before) subscription.allowance = {};
  subscription.is_pausing = true;
  send(Pause{delivered.consumer});
}

void Proxy::handle(const Paused& paused) {
  const auto found = subscriptions_.find(paused.consumer);
  if (found == subscriptions_.end()) return;
  Subscription& subscription = found->second;
  subscription.is_pausing = false;
  subscription.received = subscription.granted = {};
  mark_changed(paused.consumer, subscription);
}

void Proxy::handle(const Standby& standby) {
  const auto found = subscriptions_.find(standby.consumer);
  if (found != subscriptions_.end()) found->second.listener->on_standby(standby.is_standing_by);
}

void Proxy::handle(const Published& published) {
  WARREN_CHECK(!publishes_.empty() && publishes_.front().sequence == published.sequence);
  const PendingPublish publish = publishes_.pop();
  publish.listener->on_published(publish.token, published.accepted);
}

void Proxy::handle(const Settled& settled) {
  while (!settles_.empty() && settles_.front().sequence <= settled.through) settles_.pop();
}

void Proxy::handle(Answered& answered) {
  auto asked = asks_.extract(answered.sequence);
  WARREN_CHECK(asked);
  if (answered.is_doomed) {
    return answer_once_deleted(std::move(asked.mapped()), std::move(answered.answer));
  }
  if (answered.answer.delivery) held_.add(answered.answer.delivery->run.ids());
  asked.mapped().done(std::move(answered.answer));
}

void Proxy::handle(const Started& started) {
  if (started.outcome != Outcome::ok) return end(started.consumer, started.outcome);
  const auto found = subscriptions_.find(started.consumer);
  if (found != subscriptions_.end() && !std::exchange(found->second.has_started, true)) {
    found->second.listener->on_started(Outcome::ok);
  }
}

}  // namespace warren::queue
