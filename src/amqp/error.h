#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warren::amqp {

enum class ReplyCode : std::uint16_t {
  success = 200,
  content_too_large = 311,
  no_route = 312,
  no_consumers = 313,
  connection_forced = 320,
  invalid_path = 402,
  access_refused = 403,
  not_found = 404,
  resource_locked = 405,
  precondition_failed = 406,
  frame_error = 501,
  syntax_error = 502,
  command_invalid = 503,
  channel_error = 504,
  unexpected_frame = 505,
  resource_error = 506,
  not_allowed = 530,
  not_implemented = 540,
  internal_error = 541,
};

// Stated, not derived from the code: a 403 at login ends the whole connection.
enum class Closes : std::uint8_t { channel, connection };

// A refusal that a client will see in channel.close or connection.close.
struct Error {
  ReplyCode code = ReplyCode::internal_error;
  Closes closes = Closes::channel;
  std::string text;  // Without the code's name: "no queue 'q' in vhost '/'".

  friend bool operator==(const Error&, const Error&) = default;
};

// "NOT_FOUND"
std::string_view name_of(ReplyCode code);

// "NOT_FOUND - no queue 'q' in vhost '/'". A text over 255 bytes is cut between characters and ends
// in "...".
std::string reply_text(const Error& error);

}  // namespace warren::amqp
