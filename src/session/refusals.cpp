#include "session/refusals.h"

#include <fmt/core.h>

#include <utility>

#include "amqp/method_codec.h"
#include "definitions/errors.h"

namespace warren::session {
namespace {

constexpr std::size_t quoted_bytes_max = 16;

// "<<0,10,0,11>>"
std::string quote_bytes(std::string_view bytes) {
  std::string numbers;
  for (const char byte : bytes.substr(0, quoted_bytes_max)) {
    numbers += fmt::format("{}{}", numbers.empty() ? "" : ",", static_cast<std::uint8_t>(byte));
  }
  return "<<" + numbers + ">>";
}

std::string describe_frame(amqp::FrameType type, std::string_view payload) {
  return fmt::format("type {}, {} octets = {}", raw(type),
                     payload.size() > quoted_bytes_max ? "first 16" : "all", quote_bytes(payload));
}

amqp::Error frame_error(amqp::FrameType type, std::string_view payload, std::string_view why) {
  return connection_error(amqp::ReplyCode::frame_error,
                          fmt::format("{}: {}", describe_frame(type, payload), why));
}

}  // namespace

amqp::Error connection_error(amqp::ReplyCode code, std::string text) {
  return {code, amqp::Closes::connection, std::move(text)};
}

amqp::Error unreadable_frame(amqp::FrameStatus status, const amqp::Frame& frame,
                             std::string_view input, std::size_t frame_bytes_max) {
  if (status == amqp::FrameStatus::too_large) {
    return frame_error(frame.type, {},
                       fmt::format("{{frame_too_large,{},{}}}", frame.payload_bytes,
                                   frame_bytes_max - amqp::frame_overhead_bytes));
  }
  const auto marker = static_cast<std::uint8_t>(input[frame.wire_bytes() - 1]);
  return frame_error(frame.type, frame.payload,
                     fmt::format("{{invalid_frame_end_marker,{}}}", marker));
}

amqp::Error unknown_frame(const amqp::Frame& frame) {
  return frame_error(frame.type, frame.payload, "unknown_frame");
}

amqp::Error unexpected_frame(const amqp::Frame& frame) {
  return connection_error(amqp::ReplyCode::unexpected_frame,
                          describe_frame(frame.type, frame.payload));
}

amqp::Error expected_method_frame() {
  return connection_error(amqp::ReplyCode::unexpected_frame,
                          "expected method frame, got non method frame instead");
}

// The bytes are left out: they may be a login's.
amqp::Error undecodable_method(std::string_view payload) {
  return connection_error(amqp::ReplyCode::frame_error,
                          fmt::format("cannot decode the {} bytes of fields in a '{}' method",
                                      payload.size() - sizeof(amqp::MethodId),
                                      amqp::name_of(amqp::read_method_id(payload))));
}

std::string describe_queue(std::string_view vhost, std::string_view name) {
  return definitions::describe(definitions::ResourceKind::queue, vhost, name);
}

Verdict check_reached(queue::Outcome outcome, std::string_view vhost, std::string_view name) {
  if (outcome == queue::Outcome::deleted) return definitions::no_queue(vhost, name);
  if (outcome != queue::Outcome::down) return {};
  return definitions::not_found(
      fmt::format("home node of durable {} is down or inaccessible", describe_queue(vhost, name)));
}

}  // namespace warren::session
