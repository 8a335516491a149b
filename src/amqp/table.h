#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "amqp/table_view.h"

namespace warren {
class Encoder;
class Decoder;
}  // namespace warren

// Field tables and values that own their bytes. They stay in AMQP's encoding, so whatever a client
// sent is passed on exactly. Read them through the views in table_view.h.
namespace warren::amqp {

class Table;

class Value {
 public:
  Value() = default;  // Void.
  Value(ValueView view) : type_(view.type()), payload_(view.payload()) {}
  template <std::integral Number>
  Value(Number number)
      : Value(integer(std::same_as<Number, bool> ? FieldType::boolean : FieldType::int64,
                      static_cast<std::int64_t>(number))) {}
  Value(double number);
  Value(Decimal number);
  Value(std::string_view text) : type_(FieldType::string), payload_(text) {}
  Value(const std::string& text) : Value(std::string_view(text)) {}
  Value(const char* text) : Value(std::string_view(text)) {}
  Value(TableView table) : type_(FieldType::table), payload_(table.bytes()) {}
  Value(const Table& table);

  // Keeps the low bytes of `number`. The type must be an integer, boolean or timestamp.
  static Value integer(FieldType type, std::int64_t number);
  static Value timestamp(std::uint64_t seconds);
  static Value bytes(std::string_view bytes);
  static Value array(const std::vector<Value>& items);

  ValueView view() const { return {type_, payload_}; }
  operator ValueView() const { return view(); }

  void encode(Encoder& encoder) const;
  void decode(Decoder& decoder);
  friend bool operator==(const Value&, const Value&) = default;

 private:
  FieldType type_ = FieldType::none;
  std::string payload_;
};

// Table{{"x-queue-type", "quorum"}, {"x-max-length", 10}}. A change invalidates views of it.
class Table {
 public:
  Table() = default;
  Table(std::initializer_list<std::pair<std::string_view, Value>> fields);
  explicit Table(TableView view) : bytes_(view.bytes()) {}

  TableView view() const { return TableView(bytes_); }
  operator TableView() const { return view(); }

  std::string_view bytes() const { return bytes_; }
  bool empty() const { return bytes_.empty(); }
  std::size_t size() const { return view().size(); }
  TableView::Iterator begin() const { return view().begin(); }
  TableView::Iterator end() const { return view().end(); }
  std::optional<ValueView> find(std::string_view key) const { return view().find(key); }
  bool contains(std::string_view key) const { return view().contains(key); }
  std::optional<bool> find_bool(std::string_view key) const { return view().find_bool(key); }
  std::optional<std::int64_t> find_integer(std::string_view key) const {
    return view().find_integer(key);
  }
  std::optional<std::string_view> find_string(std::string_view key) const {
    return view().find_string(key);
  }
  std::optional<TableView> find_table(std::string_view key) const { return view().find_table(key); }

  // Replaces the key's value in place, dropping its repeats, or appends it. Keys are cut to 255
  // bytes.
  void set(std::string_view key, const Value& value);
  // Does not look for the key first, so a long table is built in linear time.
  void append(std::string_view key, const Value& value);
  // Drops every field with this key, and says whether there was one.
  bool erase(std::string_view key);

  // In order of keys, with every value as it was.
  Table sorted() const;
  // Sorted, and with numbers widened to 64 bits, at every depth: two tables are equivalent exactly
  // when their canonical forms are equal.
  Table canonical() const;

  void encode(Encoder& encoder) const;
  void decode(Decoder& decoder);
  // By bytes. See also `equivalent`.
  friend bool operator==(const Table&, const Table&) = default;
  friend std::strong_ordering operator<=>(const Table&, const Table&) = default;

 private:
  std::string bytes_;
};

}  // namespace warren::amqp
