#include "perf/consumer.h"

#include <charconv>
#include <string>

namespace warren::perf {

Consumer::Consumer(Poller& poller, const Options& options, const Topology& topology,
                   std::size_t index, Tally& tally)
    : Connection(poller, {options.consumer_uris, index, "consumer", options.heartbeat_seconds}),
      options_(options),
      topology_(topology),
      tally_(tally),
      queues_(topology.queues_of(index)) {}

void Consumer::on_channel_open() {
  readers_.clear();
  subscribed_ = unacknowledged_ = 0;
  delivery_ = {};
  const bool no_ack = options_.ack_every == 0;
  if (!no_ack) send(amqp::BasicQos{.prefetch_count = options_.prefetch});
  for (const std::size_t queue : queues_) {
    send(amqp::BasicConsume{.queue = topology_.queue(queue),
                            .consumer_tag = std::to_string(readers_.size()),
                            .no_ack = no_ack});
    readers_.push_back({.copy = queue % options_.copies()});
  }
}

bool Consumer::on_method(amqp::MethodId id, std::string_view payload) {
  switch (id) {
    case amqp::BasicDeliver::id:
      on_deliver(payload);
      return true;
    case amqp::BasicQosOk::id:
      return true;
    case amqp::BasicConsumeOk::id:
      if (++subscribed_ == readers_.size()) set_ready();
      return true;
    case amqp::BasicCancel::id:
      fail("the broker cancelled the consumer: its queue was deleted or is down");
      return true;
    default:
      return false;
  }
}

void Consumer::on_deliver(std::string_view payload) {
  const auto deliver = read<amqp::BasicDeliver>(payload);
  if (!deliver) return;
  if (delivery_.awaits != Delivery::Awaits::method) return fail("the broker cut a message short");
  std::size_t reader = SIZE_MAX;
  std::from_chars(deliver->consumer_tag.begin(), deliver->consumer_tag.end(), reader);
  if (reader >= readers_.size()) return fail("the broker delivered to an unknown consumer tag");
  delivery_ = {Delivery::Awaits::header, reader, deliver->delivery_tag, deliver->redelivered};
}

void Consumer::on_content(const amqp::Frame& frame) {
  if (!take_content(frame)) return fail("the broker sent content that does not fit its delivery");
  if (delivery_.bytes_left == 0) finish_delivery();
}

bool Consumer::take_content(const amqp::Frame& frame) {
  using Awaits = Delivery::Awaits;
  if (delivery_.awaits == Awaits::header) {
    const auto header = amqp::read_content_header(frame.payload);
    if (frame.type != amqp::FrameType::header || !header) return false;
    delivery_.bytes_left = header->body_bytes;
    delivery_.awaits = Awaits::first_body;
    return true;
  }
  if (delivery_.awaits == Awaits::method || frame.type != amqp::FrameType::body ||
      frame.payload.size() > delivery_.bytes_left) {
    return false;
  }
  // A body of another size is not ours, or is damaged: either way ours has not arrived.
  if (delivery_.awaits == Awaits::first_body && frame.payload.size() >= Stamp::bytes &&
      delivery_.bytes_left == options_.body_bytes) {
    delivery_.stamp.emplace(frame.payload.data());
  }
  delivery_.bytes_left -= frame.payload.size();
  delivery_.awaits = Awaits::more_body;
  return true;
}

void Consumer::finish_delivery() {
  delivery_.awaits = Delivery::Awaits::method;
  if (tally_.counts.delivered >= tally_.deliveries_max) return;
  ++tally_.counts.delivered;
  if (!options_.traceable()) {
    ++tally_.arrived;
  } else if (tally_.ledger.on_delivery(readers_[delivery_.reader], delivery_.stamp,
                                       delivery_.redelivered)) {
    ++tally_.arrived;
    tally_.latency.record(delivery_.stamp->age(heard_at()));
  }
  if (options_.ack_every == 0) return;
  last_tag_ = delivery_.tag;
  if (++unacknowledged_ == options_.ack_every) acknowledge();
}

void Consumer::acknowledge() {
  if (unacknowledged_ == 0) return;
  send(amqp::BasicAck{.delivery_tag = last_tag_, .multiple = unacknowledged_ > 1});
  unacknowledged_ = 0;
}

}  // namespace warren::perf
