#include "publishing/scan.h"

#include <fmt/core.h>

#include <charconv>

#include "definitions/catalog.h"
#include "definitions/errors.h"
#include "definitions/queue_settings.h"

namespace warren::publishing {
namespace {

Result<std::uint64_t, amqp::Error> parse_expiration(std::string_view text) {
  const auto invalid = [text](std::string_view why) {
    return definitions::precondition_failed(fmt::format("invalid expiration '{}': {}", text, why));
  };
  const bool negative = text.starts_with('-');
  const std::string_view digits = text.substr(negative || text.starts_with('+') ? 1 : 0);
  std::uint64_t ttl_ms = UINT64_MAX;  // Left as it is by a number that overflows.
  const char* const end = std::from_chars(digits.begin(), digits.end(), ttl_ms).ptr;
  if (end == digits.begin()) return invalid("no_integer");
  if (end != digits.end()) {
    return invalid(fmt::format("{{leftover_string,\"{}\"}}", std::string_view(end, digits.end())));
  }
  if (negative && ttl_ms != 0) return invalid(fmt::format("{{value_negative,{}}}", text));
  if (ttl_ms > definitions::duration_ms_max)
    return invalid(fmt::format("{{value_too_large,{}}}", digits));
  return ttl_ms;
}

}  // namespace

Verdict Scan::read(std::string_view bytes) {
  extra_keys_.clear();
  cc_count_ = 0;
  has_bcc_ = false;
  const std::optional<amqp::Properties> parsed = amqp::Properties::parse(bytes);
  if (!parsed) {
    return amqp::Error{amqp::ReplyCode::frame_error, amqp::Closes::connection,
                       "cannot decode the properties in a content header"};
  }
  properties_ = *parsed;
  handling_ = {.persistent = parsed->persistent(), .priority = parsed->priority.value_or(0)};
  if (parsed->expiration) {
    const auto ttl_ms = parse_expiration(*parsed->expiration);
    if (!ttl_ms) return ttl_ms.error();
    handling_.ttl_ms = *ttl_ms;
  }
  return parsed->headers ? read_headers(*parsed->headers) : Verdict();
}

Verdict Scan::read_headers(amqp::TableView headers) {
  std::optional<amqp::ValueView> cc;
  std::optional<amqp::ValueView> bcc;
  bool has_delay = false;
  for (const amqp::FieldView& field : headers) {
    if (field.key == "CC" && !cc) cc = field.value;
    if (field.key == "BCC" && !bcc) bcc = field.value;
    has_delay = has_delay || field.key == "x-delay";
  }
  if (has_delay) handling_.delay_ms = definitions::delay_ms_of(headers);
  has_bcc_ = bcc.has_value();
  WARREN_TRY(add_keys("CC", cc));
  cc_count_ = extra_keys_.size();
  return add_keys("BCC", bcc);
}

Verdict Scan::add_keys(std::string_view header, std::optional<amqp::ValueView> value) {
  if (!value) return {};
  const std::optional<amqp::ArrayView> items = value->as_array();
  if (!items) {
    return definitions::precondition_failed(
        fmt::format("invalid message: {{unacceptable_type_in_header,\"{}\",{}}}", header,
                    amqp::name_of(value->type())));
  }
  for (const amqp::ValueView& item : *items) {
    if (const auto key = item.as_string()) extra_keys_.push_back(*key);
  }
  return {};
}

routing::Envelope Scan::envelope(std::string_view routing_key) const {
  return {.routing_key = routing_key,
          .extra_keys = extra_keys_,
          .headers = properties_.headers.value_or(amqp::TableView()),
          .correlation_id = properties_.correlation_id.value_or(std::string_view()),
          .message_id = properties_.message_id.value_or(std::string_view()),
          .timestamp = properties_.timestamp};
}

}  // namespace warren::publishing
