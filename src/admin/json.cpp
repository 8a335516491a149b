#include "admin/json.h"

#include <boost/json/parse.hpp>
#include <cmath>

namespace warren::admin {
namespace {

json::value json_of_value(amqp::ValueView value) {
  if (const auto flag = value.as_bool()) return *flag;
  if (const auto number = value.as_integer()) return *number;
  if (const auto number = value.as_double(); number && std::isfinite(*number)) return *number;
  if (const auto seconds = value.as_timestamp()) return *seconds;
  if (const auto table = value.as_table()) return json_of(*table);
  if (const auto items = value.as_array()) {
    json::array array;
    for (const amqp::ValueView item : *items) array.push_back(json_of_value(item));
    return array;
  }
  if (value.type() == amqp::FieldType::none) return nullptr;
  return json::string(value.to_text());
}

amqp::Value value_of_json(const json::value& value) {
  if (value.is_bool()) return value.get_bool();
  if (value.is_int64()) return value.get_int64();
  if (value.is_number()) return value.to_number<double>();
  if (value.is_string()) return std::string_view(value.get_string());
  if (value.is_object()) return table_of(value.get_object());
  if (value.is_null()) return {};
  std::vector<amqp::Value> items;
  for (const json::value& item : value.get_array()) items.push_back(value_of_json(item));
  return amqp::Value::array(items);
}

}  // namespace

Result<json::value> parse_json(std::string_view text, std::size_t depth_max) {
  json::parse_options options;
  options.allow_invalid_utf8 = true;
  options.max_depth = depth_max;
  json::error_code failure;
  json::value value = json::parse(text, failure, {}, options);
  if (failure) return Error{failure.message()};
  return value;
}

json::array json_strings(const std::vector<std::string>& strings) {
  return json::array(strings.begin(), strings.end());
}

json::object json_of(amqp::TableView table) {
  json::object object;
  for (const amqp::FieldView& field : table) object.emplace(field.key, json_of_value(field.value));
  return object;
}

json::array typed_json_of(amqp::TableView table) {
  json::array fields;
  for (const amqp::FieldView& field : table) {
    fields.push_back(
        json::array{field.key, amqp::name_of(field.value.type()), json_of_value(field.value)});
  }
  return fields;
}

amqp::Table table_of(const json::object& object) {
  amqp::Table table;
  for (const auto& field : object) table.append(field.key(), value_of_json(field.value()));
  return table;
}

}  // namespace warren::admin
