#include "admin/fields.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/parse_integer.h"
#include "config/text.h"

namespace warren::admin {
namespace {

bool fits_in_table(const json::value& value, std::size_t depth) {
  if (!value.is_structured()) return true;
  if (depth >= amqp::nesting_max) return false;
  if (const json::array* items = value.if_array()) {
    return std::all_of(items->begin(), items->end(),
                       [&](const json::value& item) { return fits_in_table(item, depth + 1); });
  }
  const json::object& fields = value.get_object();
  return std::all_of(fields.begin(), fields.end(), [&](const auto& field) {
    return field.key().size() <= UINT8_MAX && fits_in_table(field.value(), depth + 1);
  });
}

}  // namespace

json::value pairs_as_object(const json::value& value) {
  if (!value.is_array()) return value;
  json::object object;
  for (const json::value& item : value.get_array()) {
    const json::array* pair = item.if_array();
    if (pair == nullptr || pair->size() != 2 || !pair->front().is_string()) return value;
    object[pair->front().get_string()] = pair->back();
  }
  return object;
}

Fields::Fields(const json::value& object) : object_(object.if_object()) {
  if (object_ == nullptr) fail("it must be a JSON object");
}

void Fields::fail(std::string problem) {
  if (status_) status_ = Error{std::move(problem)};
}

void Fields::fail_type(std::string_view key, std::string_view wanted) {
  fail(fmt::format("'{}' must be {}", key, wanted));
}

const json::value* Fields::find(std::string_view key) const {
  const json::value* value = object_ != nullptr ? object_->if_contains(key) : nullptr;
  return value == nullptr || value->is_null() ? nullptr : value;
}

const json::value& Fields::required(std::string_view key) {
  static const json::value missing;
  if (const json::value* value = find(key)) return *value;
  fail(fmt::format("'{}' is missing", key));
  return missing;
}

std::string Fields::text(std::string_view key) {
  required(key);
  return optional_text(key).value_or("");
}

std::optional<std::string> Fields::optional_text(std::string_view key) {
  const json::value* value = find(key);
  if (value != nullptr && value->is_string()) return std::string(value->get_string());
  if (value != nullptr) fail_type(key, "a string");
  return std::nullopt;
}

bool Fields::flag(std::string_view key, bool otherwise) {
  const json::value* value = find(key);
  if (value == nullptr) return otherwise;
  if (*value == true || *value == "true") return true;
  if (*value != false && *value != "false") fail_type(key, "true or false");
  return false;
}

std::int64_t Fields::number(std::string_view key, std::int64_t otherwise) {
  const json::value* value = find(key);
  if (value != nullptr && value->is_int64()) return value->get_int64();
  // Forms and rabbitmqadmin send numbers as text.
  if (const json::string* text = value != nullptr ? value->if_string() : nullptr) {
    if (const auto number = parse_integer<std::int64_t>(*text)) return *number;
  }
  if (value != nullptr) fail_type(key, "a whole number");
  return otherwise;
}

std::optional<std::vector<std::string>> Fields::words(std::string_view key) {
  const json::value* value = find(key);
  if (value == nullptr) return std::nullopt;
  std::vector<std::string> words;
  for (const json::value& item : value->is_array() ? value->get_array() : json::array(1, *value)) {
    if (!item.is_string()) {
      fail_type(key, "a list of strings");
      break;
    }
    for (const std::string_view word : config::split(item.get_string(), ',')) {
      words.emplace_back(config::trimmed(word));
    }
  }
  return words;
}

amqp::Table Fields::table(std::string_view key) {
  const json::value* found = find(key);
  if (found == nullptr) return {};
  const json::value value = pairs_as_object(*found);
  if (!value.is_object()) {
    fail_type(key, "a JSON object");
  } else if (!fits_in_table(value, 0)) {
    fail(fmt::format("'{}' is nested too deeply, or has a key of over 255 bytes", key));
  } else {
    return table_of(value.get_object());
  }
  return {};
}

}  // namespace warren::admin
