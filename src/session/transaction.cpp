#include "session/transaction.h"

#include <fmt/core.h>

#include <set>

#include "definitions/errors.h"
#include "session/channel.h"

namespace warren::session {

Transaction::Transaction(Channel& channel)
    : channel_(channel),
      held_(channel.hub().transaction_memory),
      committing_(channel.hub().transaction_memory) {}

void Transaction::hold(publishing::Shipment shipment) {
  held_bytes_ += shipment.cost_bytes();
  shipments_.push_back(std::move(shipment));
}

void Transaction::hold_return(const MessageView& message) {
  held_bytes_ += sizeof(Batch) + message.packed_bytes();
  returns_.push_back(Batch::of({&message, 1}));
}

void Transaction::hold(const Held& held, queue::Settlement settlement) {
  settlements_.emplace_back(held, settlement);
}

Verdict Transaction::check_size() {
  held_.set(held_bytes_ + claims_.memory_bytes());
  const Share& memory = held_.share();
  if (held_.bytes() == 0 || !memory.is_overdrawn()) return {};
  const bool is_alone = held_.bytes() > memory.capacity_bytes();
  return definitions::precondition_failed(fmt::format(
      "{} larger than max size {}: commit more often",
      is_alone ? "transaction is" : "open transactions are together", memory.capacity_bytes()));
}

Verdict Transaction::check_access() const {
  std::set<QueueId> queues;
  for (const auto& [held, settlement] : settlements_) {
    if (queues.insert(held.queue).second)
      WARREN_TRY(channel_.topology().check_readable(held.queue));
  }
  return claims_.check(channel_.hub().catalog(), channel_.client().user, channel_.client().vhost);
}

void Transaction::commit() {
  committing_.set(held_.bytes());
  for (const Batch& message : returns_) channel_.publishes().send_return(*message.begin());
  channel_.publishes().commit(std::move(shipments_), channel_.await([this](bool accepted) {
    committing_.set(0);
    partial_ = !accepted;
    return settle_all();
  }));
  drop_publishes();
}

Verdict Transaction::settle_all() {
  if (partial_) return definitions::precondition_failed("partial tx completion");
  if (settlements_.empty()) channel_.send(amqp::TxCommitOk{});
  std::set<QueueId> queues;
  for (const auto& [held, settlement] : std::exchange(settlements_, {})) {
    channel_.deliveries().settle(held, settlement);
    queues.insert(held.queue);
  }
  unsynced_queues_ = queues.size();
  for (const QueueId queue : queues) {
    channel_.hub().gateway.ask(queue, queue::Question::sync,
                               channel_.await([this](const queue::Answer& answer) {
                                 partial_ = partial_ || answer.outcome == queue::Outcome::down;
                                 return --unsynced_queues_ == 0 ? settle_all() : Verdict();
                               }));
  }
  return {};
}

void Transaction::roll_back() {
  drop_publishes();
  for (const auto& [held, settlement] : std::exchange(settlements_, {})) {
    channel_.deliveries().restore(held);
  }
}

void Transaction::drop_publishes() {
  shipments_.clear();
  returns_.clear();
  claims_ = {};
  held_bytes_ = 0;
  held_.set(0);
}

}  // namespace warren::session
