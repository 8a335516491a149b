#include "session/output.h"

#include "publishing/stored_properties.h"

namespace warren::session {

void Output::detach() {
  stream_ = nullptr;
  on_sent();
}

void Output::recount() {
  counted_bytes_ = unsent_bytes();
  stake_.set(counted_bytes_ - std::min(counted_bytes_, booking_.held_bytes()));
  congested_ = congested_ || answer_bytes_ > 2 * bytes_max();
}

std::uint64_t Output::on_sent() {
  const std::uint64_t unsent = unsent_bytes();
  const std::uint64_t taken_bytes = counted_bytes_ - std::min(counted_bytes_, unsent);
  sent_bytes_ += taken_bytes;
  booking_.on_moved(taken_bytes);
  while (!booked_.empty() && (unsent == 0 || booked_.front().until_sent_bytes <= sent_bytes_)) {
    booking_.give_back(booked_.pop().bytes);
  }
  answer_bytes_ = std::min(answer_bytes_, unsent);
  congested_ = false;
  recount();
  return taken_bytes;
}

bool Output::make_room(std::uint64_t bytes) {
  if (bytes <= room_bytes() + slack_bytes) return true;
  if (!booking_.take(bytes)) return false;
  booked_.push({sent_bytes_ + unsent_bytes() + bytes, bytes});
  return true;
}

void Output::commit_answer(std::size_t size) {
  stream_->commit(size);
  answer_bytes_ += size;
  recount();
}

void Output::send_bytes(std::string_view bytes) {
  if (stream_ == nullptr) return;
  commit_answer(bytes.copy(stream_->prepare(bytes.size()).data(), bytes.size()));
}

inline char* Output::write_content(char* out, std::uint16_t channel, const MessageView& message,
                                   std::uint32_t times_returned) const {
  if (publishing::needs_delivered_form(message.properties, times_returned)) [[unlikely]] {
    return amqp::write_content(out, channel,
                               publishing::delivered_form(message.properties, times_returned),
                               message.body, frame_bytes_max_);
  }
  return amqp::write_content(out, channel, message.properties, message.body, frame_bytes_max_);
}

void Output::send_content(std::uint16_t channel, const MessageView& message,
                          std::uint32_t times_returned) {
  if (stream_ == nullptr) return;
  answer_bytes_ += commit_frames(channel, message, times_returned);
  recount();
}

// Frame by frame, so that a large body goes into the stream's usual buffers. Returns their size.
std::size_t Output::commit_frames(std::uint16_t channel, const MessageView& message,
                                  std::uint32_t times_returned) {
  std::string rewritten;
  std::string_view properties = message.properties;
  if (publishing::needs_delivered_form(properties, times_returned)) {
    properties = rewritten = publishing::delivered_form(properties, times_returned);
  }
  const std::size_t header_bytes = amqp::content_header_frame_bytes(properties);
  amqp::write_content_header(stream_->prepare(header_bytes).data(), channel,
                             {.body_bytes = message.body.size(), .properties = properties});
  stream_->commit(header_bytes);
  for (std::string_view rest = message.body; !rest.empty();) {
    const std::string_view part = rest.substr(0, frame_bytes_max_ - amqp::frame_overhead_bytes);
    const std::size_t size = part.size() + amqp::frame_overhead_bytes;
    amqp::write_frame(stream_->prepare(size).data(), amqp::FrameType::body, channel, part);
    stream_->commit(size);
    rest.remove_prefix(part.size());
  }
  return amqp::content_bytes(properties, message.body.size(), frame_bytes_max_);
}

// Without walking the batch, so it also covers each message's exchange and routing key.
std::size_t Output::content_bytes_max(const Batch& batch, std::uint32_t times_returned) const {
  const std::size_t body_frames =
      batch.count + batch.body_bytes / (frame_bytes_max_ - amqp::frame_overhead_bytes);
  const std::size_t header_bytes =
      amqp::content_header_frame_bytes({}) - MessageView::header_bytes +
      (times_returned != 0 ? publishing::delivered_form_growth_bytes_max : 0);
  return batch.bytes.size() + batch.count * header_bytes + body_frames * amqp::frame_overhead_bytes;
}

void Output::deliver(std::uint16_t channel, std::string_view consumer_tag, std::uint64_t first_tag,
                     const queue::Delivery& delivery) {
  if (stream_ == nullptr) return;
  const Batch& batch = delivery.run.batch;
  amqp::BasicDeliver method{.consumer_tag = consumer_tag, .delivery_tag = first_tag};
  const auto write_method = [&](char* out, const MessageView& message) {
    method.redelivered = delivery.redelivered || publishing::came_redelivered(message.properties);
    method.exchange = message.exchange;
    method.routing_key = message.routing_key;
    out = amqp::write_method(out, channel, method);
    ++method.delivery_tag;
    return out;
  };
  const std::size_t method_bytes = amqp::method_frame_bytes(method);
  if (batch.body_bytes > batch.count * frame_bytes_max_) {
    for (const MessageView& message : batch) {
      const std::size_t size = method_bytes + message.exchange.size() + message.routing_key.size();
      write_method(stream_->prepare(size).data(), message);
      stream_->commit(size);
      commit_frames(channel, message, delivery.times_returned);
    }
  } else {
    const std::size_t size_max =
        batch.count * method_bytes + content_bytes_max(batch, delivery.times_returned);
    char* const start = stream_->prepare(size_max).data();
    char* out = start;
    for (const MessageView& message : batch) {
      out = write_content(write_method(out, message), channel, message, delivery.times_returned);
    }
    stream_->commit(out - start);
  }
  recount();
}

}  // namespace warren::session
