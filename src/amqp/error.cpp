#include "amqp/error.h"

#include "amqp/wire.h"

namespace warren::amqp {

std::string_view name_of(ReplyCode code) {
  switch (code) {
    case ReplyCode::success:
      return "REPLY_SUCCESS";
    case ReplyCode::content_too_large:
      return "CONTENT_TOO_LARGE";
    case ReplyCode::no_route:
      return "NO_ROUTE";
    case ReplyCode::no_consumers:
      return "NO_CONSUMERS";
    case ReplyCode::connection_forced:
      return "CONNECTION_FORCED";
    case ReplyCode::invalid_path:
      return "INVALID_PATH";
    case ReplyCode::access_refused:
      return "ACCESS_REFUSED";
    case ReplyCode::not_found:
      return "NOT_FOUND";
    case ReplyCode::resource_locked:
      return "RESOURCE_LOCKED";
    case ReplyCode::precondition_failed:
      return "PRECONDITION_FAILED";
    case ReplyCode::frame_error:
      return "FRAME_ERROR";
    case ReplyCode::syntax_error:
      return "SYNTAX_ERROR";
    case ReplyCode::command_invalid:
      return "COMMAND_INVALID";
    case ReplyCode::channel_error:
      return "CHANNEL_ERROR";
    case ReplyCode::unexpected_frame:
      return "UNEXPECTED_FRAME";
    case ReplyCode::resource_error:
      return "RESOURCE_ERROR";
    case ReplyCode::not_allowed:
      return "NOT_ALLOWED";
    case ReplyCode::not_implemented:
      return "NOT_IMPLEMENTED";
    case ReplyCode::internal_error:
      return "INTERNAL_ERROR";
  }
  return "UNKNOWN";
}

std::string reply_text(const Error& error) {
  std::string text(name_of(error.code));
  text.append(" - ").append(error.text);
  if (text.size() <= wire::short_string_bytes_max) return text;

  // Some clients fail on a text that ends in half a UTF-8 character.
  constexpr std::string_view ellipsis = "...";
  constexpr std::size_t room = wire::short_string_bytes_max - ellipsis.size();
  constexpr std::size_t continuation_bytes_max = 3;
  std::size_t kept = room;
  while (room - kept < continuation_bytes_max && (text[kept] & 0xc0) == 0x80) --kept;
  text.resize(kept);
  return text.append(ellipsis);
}

}  // namespace warren::amqp
