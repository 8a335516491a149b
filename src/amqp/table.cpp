#include "amqp/table.h"

#include <algorithm>
#include <bit>

#include "amqp/field_layout.h"
#include "amqp/wire.h"
#include "base/codec.h"

namespace warren::amqp {
namespace {

// The broker may wrap a client's deepest table in a few levels of its own before it stores it.
constexpr int stored_nesting_max = 2 * nesting_max;

template <class Number>
void append_number(std::string& out, Number number) {
  char bytes[sizeof number];
  out.append(bytes, wire::put(bytes, number));
}

void append_value(std::string& out, ValueView value) {
  out.push_back(static_cast<char>(value.type()));
  if (layout::payload_bytes(value.type()) == layout::counted) {
    append_number(out, static_cast<std::uint32_t>(value.payload().size()));
  }
  out.append(value.payload());
}

std::string_view cut_key(std::string_view key) {
  return key.substr(0, wire::short_string_bytes_max);
}

void append_field(std::string& out, std::string_view key, ValueView value) {
  key = cut_key(key);
  out.push_back(static_cast<char>(key.size()));
  out.append(key);
  append_value(out, value);
}

// Stable, so that a lookup finds the same one of a repeated key.
std::vector<FieldView> sorted_fields(TableView table) {
  std::vector<FieldView> fields;
  for (const FieldView& field : table) fields.push_back(field);
  std::stable_sort(fields.begin(), fields.end(), [](const FieldView& left, const FieldView& right) {
    return left.key < right.key;
  });
  return fields;
}

Value canonical_value(ValueView value);

Table canonical_table(TableView table) {
  Table canonical;
  for (const FieldView& field : sorted_fields(table)) {
    canonical.append(field.key, canonical_value(field.value));
  }
  return canonical;
}

Value canonical_value(ValueView value) {
  if (const auto flag = value.as_bool()) return *flag;
  if (const auto number = value.as_integer()) return *number;
  if (const auto number = value.as_double()) return *number;
  if (const auto table = value.as_table()) return canonical_table(*table);
  const auto array = value.as_array();
  if (!array) return value;
  std::vector<Value> items;
  for (const ValueView item : *array) items.push_back(canonical_value(item));
  return Value::array(items);
}

}  // namespace

Value::Value(double number) : type_(FieldType::float64) {
  append_number(payload_, std::bit_cast<std::uint64_t>(number));
}

Value::Value(Decimal number) : type_(FieldType::decimal) {
  append_number(payload_, number.scale);
  append_number(payload_, number.digits);
}

Value::Value(const Table& table) : Value(table.view()) {}

Value Value::integer(FieldType type, std::int64_t number) {
  const int size = layout::payload_bytes(type);
  WARREN_CHECK(size > 0);
  char bytes[sizeof number];
  const char* end = wire::put(bytes, static_cast<std::uint64_t>(number));
  return ValueView(type, {end - size, end});
}

Value Value::timestamp(std::uint64_t seconds) {
  return integer(FieldType::timestamp, static_cast<std::int64_t>(seconds));
}

Value Value::bytes(std::string_view bytes) {
  return ValueView(FieldType::bytes, bytes);
}

Value Value::array(const std::vector<Value>& items) {
  Value array = ValueView(FieldType::array, {});
  for (const Value& item : items) append_value(array.payload_, item);
  return array;
}

void Value::encode(Encoder& encoder) const {
  encoder(Table{{"", *this}});
}

void Value::decode(Decoder& decoder) {
  Table table;
  decoder(table);
  if (table.size() != 1) return decoder.fail();
  *this = table.begin()->value;
}

Table::Table(std::initializer_list<std::pair<std::string_view, Value>> fields) {
  for (const auto& [key, value] : fields) append(key, value);
}

void Table::set(std::string_view key, const Value& value) {
  std::string rebuilt;
  bool replaced = false;
  for (const FieldView& field : *this) {
    if (field.key != cut_key(key)) {
      append_field(rebuilt, field.key, field.value);
    } else if (!std::exchange(replaced, true)) {
      append_field(rebuilt, key, value);
    }
  }
  if (!replaced) append_field(rebuilt, key, value);
  bytes_ = std::move(rebuilt);
}

void Table::append(std::string_view key, const Value& value) {
  // The key may view this table, which is about to grow.
  append_field(bytes_, std::string(key), value);
}

bool Table::erase(std::string_view key) {
  if (!contains(key)) return false;
  std::string rebuilt;
  for (const FieldView& field : *this) {
    if (field.key != key) append_field(rebuilt, field.key, field.value);
  }
  bytes_ = std::move(rebuilt);
  return true;
}

Table Table::sorted() const {
  Table table;
  for (const FieldView& field : sorted_fields(*this)) {
    append_field(table.bytes_, field.key, field.value);
  }
  return table;
}

Table Table::canonical() const {
  return canonical_table(*this);
}

void Table::encode(Encoder& encoder) const {
  encoder(bytes_);
}

void Table::decode(Decoder& decoder) {
  decoder(bytes_);
  if (TableView::parse(bytes_, stored_nesting_max)) return;
  bytes_.clear();
  decoder.fail();
}

bool equivalent(ValueView left, ValueView right) {
  if (left == right) return true;
  // Headers exchanges compare these for every message, so they must not allocate.
  if (left.as_string() || right.as_string()) return false;
  if (const auto number = left.as_integer()) return number == right.as_integer();
  return canonical_value(left) == canonical_value(right);
}

bool equivalent(TableView left, TableView right) {
  return left == right || canonical_table(left) == canonical_table(right);
}

}  // namespace warren::amqp
