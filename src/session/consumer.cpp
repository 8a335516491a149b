#include "session/consumer.h"

#include <algorithm>
#include <utility>

#include "definitions/errors.h"
#include "session/channel.h"
#include "session/connection.h"

namespace warren::session {

Consumer::Consumer(Channel& channel, Settings settings, queue::ConsumerTerms terms)
    : channel_(channel), settings_(std::move(settings)), is_exclusive_(terms.exclusive) {
  channel_.begin_wait();
  id_ = channel_.hub().gateway.consume(settings_.queue, terms, *this);
  want_more();
}

std::uint64_t Consumer::own_credit() const {
  return settings_.no_ack || settings_.prefetch == 0 ? UINT64_MAX : settings_.prefetch - held_;
}

std::uint64_t Consumer::credit() const {
  return settings_.no_ack ? UINT64_MAX
                          : std::min(own_credit(), channel_.consumers().shared_credit());
}

void Consumer::want_more() {
  if (is_linked() || own_credit() == 0) return;
  if (settings_.no_ack) return channel_.connection().await_room(*this);
  channel_.consumers().await_credit(*this);
}

void Consumer::allow(std::uint64_t bytes) {
  // The channel's other consumers may have used its credit since this one had its turn.
  if (credit() == 0) return want_more();
  channel_.hub().gateway.allow(id_, credit(), bytes);
}

void Consumer::on_settled(std::uint64_t count) {
  held_ -= count;
  if (settings_.prefetch != 0) want_more();
}

void Consumer::cancel(std::function<void()> done) {
  channel_.hub().gateway.cancel(id_, std::move(done));
  if (!started_) channel_.end_wait({});
}

void Consumer::on_started(queue::Outcome outcome) {
  started_ = true;
  Channel& channel = channel_;
  if (outcome == queue::Outcome::ok) {
    if (!settings_.no_wait) channel.send(amqp::BasicConsumeOk{settings_.tag});
    return channel.end_wait({});
  }
  const std::string& vhost = channel.client().vhost;
  Verdict verdict = check_reached(outcome, vhost, settings_.queue_name);
  if (verdict) {
    verdict =
        definitions::refused(describe_queue(vhost, settings_.queue_name) + " in exclusive use");
  }
  channel.consumers().destroy(*this);
  channel.end_wait(verdict);
}

std::uint32_t Consumer::on_delivery(const queue::Delivery& delivery) {
  Connection& connection = channel_.connection();
  if (!connection.is_open()) return 0;
  usual_count_ = delivery.run.batch.count;
  usual_bytes_ = delivery.run.batch.bytes.size();
  const std::uint64_t room_bytes = connection.output().room_bytes();
  const std::uint32_t taken = credit() != 0 && room_bytes != 0 ? take(delivery, room_bytes) : 0;
  want_more();
  return taken;
}

std::uint32_t Consumer::take(queue::Delivery delivery, std::uint64_t room_bytes) {
  delivery.run = delivery.run.take_front(credit(), room_bytes);
  const Batch& batch = delivery.run.batch;
  if (!channel_.connection().make_room(batch.bytes.size())) return 0;
  if (!settings_.no_ack) {
    held_ += batch.count;
    channel_.consumers().on_taken(batch.count);
  }
  channel_.deliveries().deliver(*this, delivery);
  return batch.count;
}

void Consumer::on_ended() {
  if (channel_.client().hears_cancels) {
    channel_.send(amqp::BasicCancel{.consumer_tag = settings_.tag, .no_wait = true});
  }
  channel_.consumers().destroy(*this);
}

}  // namespace warren::session
