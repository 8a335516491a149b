#include "session/deliveries.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "definitions/errors.h"
#include "publishing/stored_properties.h"
#include "session/channel.h"
#include "session/connection.h"

namespace warren::session {
namespace {

queue::Settlement rejection(bool requeue) {
  return requeue ? queue::Settlement::requeue : queue::Settlement::reject;
}

}  // namespace

void Deliveries::note_source(QueueId queue) {
  sources_.add(queue, channel_.hub().catalog());
}

void Deliveries::foresee_gets(const amqp::Frame& frame, std::string_view input) {
  constexpr std::uint32_t gets_max = 128;
  if (gets_answered_ahead_ > 0) return;
  const std::string_view get = input.substr(0, frame.wire_bytes());
  for (gets_in_a_row_ = 0; gets_in_a_row_ < gets_max && input.starts_with(get); ++gets_in_a_row_) {
    input.remove_prefix(get.size());
  }
}

Verdict Deliveries::on(const amqp::BasicGet& method) {
  if (gets_answered_ahead_ > 0) {
    --gets_answered_ahead_;
    return {};
  }
  const auto found = channel_.topology().readable_queue(method.queue);
  if (!found) return found.error();
  note_source((*found)->record.id);
  get({(*found)->record.id, (*found)->record.name, method.no_ack,
       channel_.hub().catalog().version()});
  return {};
}

void Deliveries::get(const Get& request) {
  const auto then = [this, request](const queue::Answer& answer) -> Verdict {
    WARREN_TRY(check_reached(answer.outcome, channel_.client().vhost, request.queue_name));
    if (channel_.hub().catalog().version() != request.catalog_version) {
      const Verdict access = channel_.topology().check_readable(request.queue);
      if (!access) channel_.fail(access.error(), amqp::BasicGet::id);
    }
    if (answer.delivery && channel_.is_open() &&
        !channel_.connection().make_room(answer.delivery->run.batch.bytes.size())) {
      channel_.hub().gateway.settle(request.queue, answer.delivery->run.ids(),
                                    queue::Settlement::unsend);
      channel_.begin_wait();
      postponed_get_ = std::make_unique<Get>(request);
    } else {
      hand_over(request.queue, answer, request.no_ack);
    }
    return {};
  };
  channel_.hub().gateway.get(request.queue, gets_in_a_row_, channel_.await(then), request.no_ack);
}

void Deliveries::retry_get() {
  if (!postponed_get_) return;
  if (channel_.is_open()) {
    if (channel_.connection().output().booking().is_waiting()) return;
    get(*postponed_get_);
  }
  postponed_get_.reset();
  channel_.end_wait({});
}

void Deliveries::hand_over(QueueId queue, const queue::Answer& answer, bool no_ack) {
  if (!answer.delivery) {
    channel_.traffic().add(metering::Traffic::get_empty, 1);
    return channel_.send(amqp::BasicGetEmpty{});
  }
  const queue::Delivery& delivery = *answer.delivery;
  Output& output = channel_.connection().output();
  if (!channel_.is_open() || output.stream() == nullptr) {
    channel_.hub().gateway.settle(queue, delivery.run.ids(), queue::Settlement::unsend);
    return channel_.await_commit(queue);
  }
  std::uint64_t tag = next_tag_;
  std::uint64_t ready = answer.ready + delivery.run.batch.count;
  for (const MessageView& message : delivery.run.batch) {
    const bool redelivered =
        delivery.redelivered || publishing::came_redelivered(message.properties);
    channel_.send(amqp::BasicGetOk{tag++, redelivered, message.exchange, message.routing_key,
                                   wire_count(--ready)});
    output.send_content(channel_.number(), message, delivery.times_returned);
  }
  gets_answered_ahead_ = delivery.run.batch.count - 1;
  record(queue, delivery, std::nullopt, no_ack);
}

void Deliveries::deliver(const Consumer& consumer, const queue::Delivery& delivery) {
  const Consumer::Settings& settings = consumer.settings();
  channel_.connection().output().deliver(channel_.number(), settings.tag, next_tag_, delivery);
  record(settings.queue, delivery, consumer.id(), settings.no_ack);
}

void Deliveries::deliver_reply(std::string_view consumer_tag, const Batch& reply) {
  // No queue can keep a reply back, so a requester that does not read loses it.
  Output& output = channel_.connection().output();
  if (output.unsent_bytes() > 8 * output.bytes_max()) return;
  output.deliver(channel_.number(), consumer_tag, next_tag_++, {.run = {.batch = reply}});
  channel_.traffic().add(metering::Traffic::deliver_no_ack, 1);
}

void Deliveries::record(QueueId queue, const queue::Delivery& delivery,
                        std::optional<queue::ConsumerId> consumer, bool no_ack) {
  Hub& hub = channel_.hub();
  const Held held{next_tag_, queue, delivery.run.ids(), consumer, hub.clock.now()};
  next_tag_ += held.ids.count;
  channel_.traffic().add(metering::way_out(/*is_get=*/!consumer, no_ack), held.ids.count);
  if (delivery.redelivered) channel_.traffic().add(metering::Traffic::redeliver, held.ids.count);
  if (no_ack) {
    hub.gateway.settle(queue, held.ids, queue::Settlement::ack);
  } else {
    restore(held);
  }
  if (channel_.connection().is_traced()) trace(queue, delivery);
}

void Deliveries::trace(QueueId queue, const queue::Delivery& delivery) const {
  Hub& hub = channel_.hub();
  for (const MessageView& message : delivery.run.batch) {
    hub.firehose.on_deliver(hub.catalog(), channel_.witness(), message, queue,
                            delivery.redelivered);
  }
}

void Deliveries::restore(const Held& held) {
  unacked_.add(held);
  const Instant planned = next_check_;
  watch(held, channel_.hub().clock.now());
  if (next_check_ < planned) channel_.wake();
}

Verdict Deliveries::on(const amqp::BasicAck& method) {
  return on_settlement(method.delivery_tag, method.multiple, queue::Settlement::ack);
}

Verdict Deliveries::on(const amqp::BasicNack& method) {
  return on_settlement(method.delivery_tag, method.multiple, rejection(method.requeue));
}

Verdict Deliveries::on(const amqp::BasicReject& method) {
  return on_settlement(method.delivery_tag, /*multiple=*/false, rejection(method.requeue));
}

Verdict Deliveries::on_settlement(std::uint64_t tag, bool multiple, queue::Settlement settlement) {
  if (!multiple) {
    if (const std::optional<Held> held = unacked_.take(tag)) {
      gather(*held, settlement);
      return {};
    }
  } else if (tag == 0 || unacked_.contains(tag)) {
    while (const std::optional<Held> held = unacked_.take_oldest(tag == 0 ? UINT64_MAX : tag)) {
      gather(*held, settlement);
    }
    return {};
  }
  return definitions::precondition_failed(fmt::format("unknown delivery tag {}", tag));
}

void Deliveries::gather(const Held& held, queue::Settlement settlement) {
  if (gathered_ && gathered_->settlement == settlement && gathered_->held.is_followed_by(held)) {
    gathered_->held.ids.count += held.ids.count;
    return;
  }
  flush();
  gathered_ = {held, settlement};
  channel_.flush_later();
}

void Deliveries::flush() {
  if (!gathered_) return;
  channel_.connection().channels().on_settled();
  if (Transaction* transaction = channel_.transaction()) {
    transaction->hold(gathered_->held, gathered_->settlement);
  } else {
    settle(gathered_->held, gathered_->settlement);
  }
  gathered_.reset();
}

void Deliveries::settle(const Held& held, queue::Settlement settlement) {
  channel_.hub().gateway.settle(held.queue, held.ids, settlement);
  if (settlement == queue::Settlement::ack)
    channel_.traffic().add(metering::Traffic::ack, held.ids.count);
  if (held.consumer) channel_.consumers().on_settled(*held.consumer, held.ids.count);
}

Verdict Deliveries::on(const amqp::BasicRecoverAsync& method) {
  if (!method.requeue) return connection_error(amqp::ReplyCode::not_implemented, "requeue=false");
  requeue_all();
  return {};
}

Verdict Deliveries::on(const amqp::BasicRecover& method) {
  WARREN_TRY(on(amqp::BasicRecoverAsync{method.requeue}));
  channel_.send(amqp::BasicRecoverOk{});
  return {};
}

void Deliveries::requeue_all() {
  while (const std::optional<Held> held = unacked_.take_oldest()) {
    settle(*held, queue::Settlement::requeue);
  }
}

void Deliveries::release() {
  requeue_all();
  next_check_ = never;
  for (const QueueId queue : sources_.take(channel_.hub().catalog())) channel_.await_commit(queue);
}

Verdict Deliveries::check_access() const {
  std::set<QueueId> queues;
  for (const auto& [last_tag, held] : unacked_.runs()) {
    if (queues.insert(held.queue).second)
      WARREN_TRY(channel_.topology().check_readable(held.queue));
  }
  return {};
}

// Zero for none.
Duration Deliveries::timeout_of(const Held& held) const {
  const definitions::Queue* queue = channel_.hub().catalog().queue(held.queue);
  if (queue == nullptr || !queue->settings.consumer_timeout_ms) {
    return channel_.hub().options.consumer_timeout;
  }
  return std::chrono::milliseconds(*queue->settings.consumer_timeout_ms);
}

// A check walks every run, so checks are spaced out; and a policy may change, so they never stop.
void Deliveries::watch(const Held& held, Instant now) {
  const Duration timeout = timeout_of(held);
  const Instant due = timeout == Duration::zero() ? never : held.since + timeout;
  next_check_ = std::min(next_check_, std::clamp<Instant>(due, now + 1s, now + 1min));
}

Verdict Deliveries::check_timeouts(Instant now) {
  if (now < next_check_) return {};
  next_check_ = never;
  // A client whose input has been waiting for a lease may well have sent its acks.
  const bool heard = channel_.connection().has_been_heard(now);
  for (const auto& [last_tag, held] : unacked_.runs()) {
    const Duration timeout = timeout_of(held);
    if (heard && timeout != Duration::zero() && now - held.since >= timeout) {
      return definitions::precondition_failed(fmt::format(
          "delivery acknowledgement on channel {} timed out. Timeout value used: {} ms. This "
          "timeout value can be configured, see consumers doc guide to learn more",
          channel_.number(), timeout / 1ms));
    }
    watch(held, now);
  }
  return {};
}

}  // namespace warren::session
