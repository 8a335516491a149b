#include "session/assembly.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "definitions/errors.h"

namespace warren::session {
namespace {

amqp::Error unexpected_content(std::string text) {
  return connection_error(amqp::ReplyCode::unexpected_frame, std::move(text));
}

}  // namespace

Assembly::Assembly(const amqp::BasicPublish& method)
    : exchange_(method.exchange), routing_key_(method.routing_key), mandatory_(method.mandatory) {}

Result<amqp::ContentHeader, amqp::Error> read_announcement(const amqp::Frame& frame,
                                                           std::uint64_t body_bytes_max) {
  const std::optional<amqp::ContentHeader> header = amqp::read_content_header(frame.payload);
  if (frame.type != amqp::FrameType::header || !header) {
    return unexpected_content(
        "expected content header for class 60, got non content header frame instead");
  }
  if (header->class_id != amqp::basic_class) {
    return unexpected_content(fmt::format(
        "expected content header for class 60, got one for class {} instead", header->class_id));
  }
  if (header->body_bytes > body_bytes_max) {
    return definitions::precondition_failed(
        fmt::format("message size {} is larger than configured max size {}", header->body_bytes,
                    body_bytes_max));
  }
  return *header;
}

void Assembly::add_header(const amqp::ContentHeader& header) {
  const MessageView head{exchange_, routing_key_, header.properties};
  has_header_ = true;
  body_bytes_ = header.body_bytes;
  packed_ = Bytes::allocate(head.packed_bytes() + body_bytes_);
  head.pack_head(packed_.writable(), body_bytes_);
  filled_bytes_ = head.packed_bytes();
}

Verdict Assembly::add_body(const amqp::Frame& frame) {
  if (frame.type != amqp::FrameType::body) {
    return unexpected_content("expected content body, got non content body frame instead");
  }
  if (frame.payload.size() > packed_.size() - filled_bytes_) {
    return connection_error(
        amqp::ReplyCode::frame_error,
        fmt::format("the content body is longer than the {} bytes in its header", body_bytes_));
  }
  filled_bytes_ += frame.payload.copy(packed_.writable() + filled_bytes_, frame.payload.size());
  return {};
}

Batch Assembly::take() {
  return {std::move(packed_), 1, body_bytes_};
}

}  // namespace warren::session
