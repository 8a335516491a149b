#include "perf/client.h"

#include <charconv>

namespace warren::perf {

void Client::forget_readers() {
  readers_.clear();
  awaits_ = Awaits::method;
}

std::string Client::add_reader(std::size_t copy) {
  readers_.push_back({.copy = copy, .expects_order = options_.ordered()});
  return std::to_string(readers_.size() - 1);
}

void Client::on_deliver(std::string_view payload) {
  const auto deliver = read<amqp::BasicDeliver>(payload);
  if (!deliver) return;
  std::size_t reader = SIZE_MAX;
  std::from_chars(deliver->consumer_tag.begin(), deliver->consumer_tag.end(), reader);
  if (reader >= readers_.size()) return fail("the broker delivered to an unknown consumer tag");
  begin_delivery({reader, deliver->delivery_tag, deliver->redelivered});
}

void Client::begin_delivery(const Delivery& delivery) {
  if (awaits_ != Awaits::method) return fail("the broker cut a message short");
  delivery_ = delivery;
  awaits_ = Awaits::header;
}

void Client::on_content(const amqp::Frame& frame) {
  if (!take_content(frame)) return fail("the broker sent content that does not fit its delivery");
  if (bytes_left_ > 0) return;
  awaits_ = Awaits::method;
  on_delivery(delivery_);
}

bool Client::take_content(const amqp::Frame& frame) {
  if (awaits_ == Awaits::header) {
    const auto header = amqp::read_content_header(frame.payload);
    if (frame.type != amqp::FrameType::header || !header) return false;
    bytes_left_ = header->body_bytes;
    awaits_ = Awaits::first_body;
    return true;
  }
  if (awaits_ == Awaits::method || frame.type != amqp::FrameType::body ||
      frame.payload.size() > bytes_left_) {
    return false;
  }
  // A body of another size is not ours, or is damaged: either way ours has not arrived.
  if (awaits_ == Awaits::first_body && frame.payload.size() >= Stamp::bytes &&
      bytes_left_ == options_.body_bytes) {
    delivery_.stamp.emplace(frame.payload.data());
  }
  bytes_left_ -= frame.payload.size();
  awaits_ = Awaits::more_body;
  return true;
}

bool Client::enter(const Delivery& delivery) {
  if (tally_.counts.delivered >= tally_.deliveries_max) return false;
  ++tally_.counts.delivered;
  if (!options_.traceable()) {
    ++tally_.arrived;
  } else if (tally_.ledger.on_delivery(readers_[delivery.reader], delivery.stamp,
                                       delivery.redelivered)) {
    ++tally_.arrived;
    tally_.latency.record(delivery.stamp->age(heard_at()));
  }
  return true;
}

}  // namespace warren::perf
