#include "management/message_json.h"

#include <fmt/core.h>

#include <deque>

#include "admin/fields.h"
#include "amqp/properties.h"
#include "base/base64.h"
#include "management/encodings.h"
#include "publishing/firehose.h"
#include "publishing/stored_properties.h"

namespace warren::management {
namespace {

namespace json = boost::json;
using amqp::Properties;

constexpr std::pair<std::string_view, std::optional<std::string_view> Properties::*>
    text_properties[] = {
        {"content_type", &Properties::content_type},
        {"content_encoding", &Properties::content_encoding},
        {"correlation_id", &Properties::correlation_id},
        {"reply_to", &Properties::reply_to},
        {"expiration", &Properties::expiration},
        {"message_id", &Properties::message_id},
        {"type", &Properties::type},
        {"user_id", &Properties::user_id},
        {"app_id", &Properties::app_id},
        {"cluster_id", &Properties::cluster_id},
};

std::string short_text(admin::Fields& fields, std::string_view key) {
  std::string text = fields.text(key);
  if (text.size() > UINT8_MAX) fields.fail(fmt::format("'{}' is longer than 255 bytes", key));
  return text;
}

template <class Number>
void read_property(admin::Fields& fields, std::string_view key, std::optional<Number>& into) {
  if (fields.find(key) == nullptr) return;
  const std::int64_t number = fields.number(key, 0);
  if (!std::in_range<Number>(number)) fields.fail(fmt::format("'{}' is out of range", key));
  into = static_cast<Number>(number);
}

Result<std::string> read_properties(const json::value& given) {
  const json::value object = admin::pairs_as_object(given);
  admin::Fields fields(object);
  Properties properties;
  std::deque<std::string> texts;
  for (const auto& [key, member] : text_properties) {
    if (fields.find(key) != nullptr)
      properties.*member = texts.emplace_back(short_text(fields, key));
  }
  read_property(fields, "delivery_mode", properties.delivery_mode);
  read_property(fields, "priority", properties.priority);
  read_property(fields, "timestamp", properties.timestamp);
  const amqp::Table headers = fields.table("headers");
  if (fields.find("headers") != nullptr) properties.headers = headers.view();
  if (!fields.status()) return Error{"properties: " + fields.status().error().message};
  return properties.to_bytes();
}

json::value json_of_properties(const Properties& properties) {
  json::object object = admin::json_of(publishing::properties_as_table(properties));
  // As in RabbitMQ, where an empty list cannot be told from an empty object.
  if (object.empty()) return json::array();
  return object;
}

}  // namespace

Result<Draft> read_draft(const json::value& request) {
  admin::Fields fields(request);
  Draft draft{.routing_key = short_text(fields, "routing_key"), .body = fields.text("payload")};
  const std::string encoding = fields.text("payload_encoding");
  auto properties = read_properties(fields.required("properties"));
  WARREN_TRY(fields.status());
  WARREN_TRY(properties);
  draft.properties = std::move(*properties);
  if (encoding == "string") return draft;
  if (encoding != "base64") return Error{"'payload_encoding' must be string or base64"};
  auto bytes = bytes_of_base64(draft.body);
  if (!bytes) return Error{"'payload' is not base64"};
  draft.body = std::move(*bytes);
  return draft;
}

json::object json_of(const MessageView& message, std::uint32_t times_returned,
                     const PayloadForm& form) {
  const std::string properties = publishing::delivered_form(message.properties, times_returned);
  const std::string_view payload = message.body.substr(0, form.bytes_max);
  const bool is_text = !form.is_always_base64 && is_utf8(payload);
  return {{"payload_bytes", message.body.size()},
          {"exchange", message.exchange},
          {"routing_key", message.routing_key},
          {"properties", json_of_properties(Properties::parse(properties).value_or(Properties()))},
          {"payload", is_text ? std::string(payload) : base64_of(payload)},
          {"payload_encoding", is_text ? "string" : "base64"}};
}

}  // namespace warren::management
