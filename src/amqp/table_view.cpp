#include "amqp/table_view.h"

#include <fmt/core.h>

#include <bit>

#include "amqp/field_layout.h"
#include "amqp/wire.h"

namespace warren::amqp {
namespace {

// `container` is a table or an array.
bool well_formed(FieldType container, std::string_view bytes, int levels_left) {
  if (levels_left == 0) return false;
  wire::Reader in(bytes);
  while (!in.rest().empty()) {
    if (container == FieldType::table) in.short_string();
    const FieldType type = layout::read_type(in);
    const std::string_view payload = layout::read_payload(in, type);
    const bool nests = type == FieldType::table || type == FieldType::array;
    if (nests && !well_formed(type, payload, levels_left - 1)) return false;
  }
  return in.ok();
}

template <class Number>
std::int64_t load_integer(std::string_view payload) {
  return static_cast<Number>(wire::load<std::make_unsigned_t<Number>>(payload.data()));
}

std::string decimal_text(Decimal number) {
  std::string text = fmt::format("{:0{}}", number.digits, number.scale + 1);
  if (number.scale > 0) text.insert(text.size() - number.scale, ".");
  return text;
}

std::string item_text(ValueView value) {
  return value.as_string() ? fmt::format("\"{}\"", value.payload()) : value.to_text();
}
std::string item_text(const FieldView& field) {
  return fmt::format("\"{}\":{}", field.key, item_text(field.value));
}

std::string items_text(const auto& items) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ",").append(item_text(item));
  return text;
}

}  // namespace

std::string_view name_of(FieldType type) {
  switch (type) {
    case FieldType::boolean:
      return "bool";
    case FieldType::int8:
      return "byte";
    case FieldType::uint8:
      return "unsignedbyte";
    case FieldType::int16:
      return "short";
    case FieldType::uint16:
      return "unsignedshort";
    case FieldType::int32:
      return "signedint";
    case FieldType::uint32:
      return "unsignedint";
    case FieldType::int64:
    case FieldType::spec_int64:
      return "long";
    case FieldType::float32:
      return "float";
    case FieldType::float64:
      return "double";
    case FieldType::decimal:
      return "decimal";
    case FieldType::timestamp:
      return "timestamp";
    case FieldType::string:
      return "longstr";
    case FieldType::bytes:
      return "binary";
    case FieldType::array:
      return "array";
    case FieldType::table:
      return "table";
    case FieldType::none:
      return "void";
  }
  return "unknown";
}

ValueView ValueView::take(std::string_view& bytes) {
  wire::Reader in(bytes);
  const FieldType type = layout::read_type(in);
  const ValueView value(type, layout::read_payload(in, type));
  bytes = in.rest();
  return value;
}

std::optional<bool> ValueView::as_bool() const {
  if (type_ != FieldType::boolean) return std::nullopt;
  return payload_[0] != 0;
}

std::optional<std::int64_t> ValueView::as_integer() const {
  switch (type_) {
    case FieldType::int8:
      return load_integer<std::int8_t>(payload_);
    case FieldType::uint8:
      return load_integer<std::uint8_t>(payload_);
    case FieldType::int16:
      return load_integer<std::int16_t>(payload_);
    case FieldType::uint16:
      return load_integer<std::uint16_t>(payload_);
    case FieldType::int32:
      return load_integer<std::int32_t>(payload_);
    case FieldType::uint32:
      return load_integer<std::uint32_t>(payload_);
    case FieldType::int64:
    case FieldType::spec_int64:
      return load_integer<std::int64_t>(payload_);
    default:
      return std::nullopt;
  }
}

std::optional<double> ValueView::as_double() const {
  if (type_ == FieldType::float32) {
    return std::bit_cast<float>(wire::load<std::uint32_t>(payload_.data()));
  }
  if (type_ != FieldType::float64) return std::nullopt;
  return std::bit_cast<double>(wire::load<std::uint64_t>(payload_.data()));
}

std::optional<Decimal> ValueView::as_decimal() const {
  if (type_ != FieldType::decimal) return std::nullopt;
  return Decimal{.scale = wire::load<std::uint8_t>(payload_.data()),
                 .digits = wire::load<std::uint32_t>(payload_.data() + 1)};
}

std::optional<std::uint64_t> ValueView::as_timestamp() const {
  if (type_ != FieldType::timestamp) return std::nullopt;
  return wire::load<std::uint64_t>(payload_.data());
}

std::optional<std::string_view> ValueView::as_string() const {
  if (type_ != FieldType::string) return std::nullopt;
  return payload_;
}

std::optional<std::string_view> ValueView::as_bytes() const {
  if (type_ != FieldType::bytes) return std::nullopt;
  return payload_;
}

std::optional<ArrayView> ValueView::as_array() const {
  if (type_ != FieldType::array) return std::nullopt;
  return ArrayView(payload_);
}

std::optional<TableView> ValueView::as_table() const {
  if (type_ != FieldType::table) return std::nullopt;
  return TableView(payload_);
}

std::string ValueView::to_text() const {
  if (const auto flag = as_bool()) return *flag ? "true" : "false";
  if (const auto number = as_integer()) return std::to_string(*number);
  if (const auto number = as_double()) return fmt::format("{}", *number);
  if (const auto number = as_decimal()) return decimal_text(*number);
  if (const auto seconds = as_timestamp()) return std::to_string(*seconds);
  if (const auto array = as_array()) return fmt::format("[{}]", items_text(*array));
  if (const auto table = as_table()) return fmt::format("{{{}}}", items_text(*table));
  return std::string(type_ == FieldType::none ? "undefined" : payload_);
}

std::optional<TableView> TableView::parse(std::string_view bytes, int levels_max) {
  if (!well_formed(FieldType::table, bytes, levels_max)) return std::nullopt;
  return TableView(bytes);
}

FieldView TableView::take(std::string_view& bytes) {
  wire::Reader in(bytes);
  const std::string_view key = in.short_string();
  bytes = in.rest();
  return {key, ValueView::take(bytes)};
}

std::size_t TableView::size() const {
  std::size_t count = 0;
  for (Iterator field = begin(); field != end(); ++field) ++count;
  return count;
}

std::optional<ValueView> TableView::find(std::string_view key) const {
  for (const FieldView& field : *this) {
    if (field.key == key) return field.value;
  }
  return std::nullopt;
}

std::optional<bool> TableView::find_bool(std::string_view key) const {
  return find(key).value_or(ValueView()).as_bool();
}

std::optional<std::int64_t> TableView::find_integer(std::string_view key) const {
  return find(key).value_or(ValueView()).as_integer();
}

std::optional<std::string_view> TableView::find_string(std::string_view key) const {
  return find(key).value_or(ValueView()).as_string();
}

std::optional<TableView> TableView::find_table(std::string_view key) const {
  return find(key).value_or(ValueView()).as_table();
}

}  // namespace warren::amqp
