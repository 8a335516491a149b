#pragma once

#include <string>
#include <string_view>

#include "amqp/error.h"
#include "amqp/frame.h"
#include "amqp/methods.h"
#include "base/result.h"
#include "definitions/records.h"
#include "queue/terms.h"

// The session's own refusals, in RabbitMQ's words. See also definitions/errors.h.
namespace warren::session {

using Verdict = Result<void, amqp::Error>;

amqp::Error connection_error(amqp::ReplyCode code, std::string text);

// These close the connection.
amqp::Error unreadable_frame(amqp::FrameStatus status, const amqp::Frame& frame,
                             std::string_view input, std::size_t frame_bytes_max);
amqp::Error unknown_frame(const amqp::Frame& frame);
amqp::Error unexpected_frame(const amqp::Frame& frame);
amqp::Error expected_method_frame();
amqp::Error undecodable_method(std::string_view payload);

// Whether the frame is of a known type, and long enough for that type.
inline bool is_known(const amqp::Frame& frame) {
  switch (frame.type) {
    case amqp::FrameType::method:
      return frame.payload.size() >= sizeof(amqp::MethodId);
    case amqp::FrameType::header:
      return frame.payload.size() >= amqp::ContentHeader::fixed_bytes;
    case amqp::FrameType::body:
      return true;
    case amqp::FrameType::heartbeat:
      return frame.payload.empty();
  }
  return false;
}

std::string describe_queue(std::string_view vhost, std::string_view name);
// 404 for a queue that has been deleted or is down.
Verdict check_reached(queue::Outcome outcome, std::string_view vhost, std::string_view name);

}  // namespace warren::session
