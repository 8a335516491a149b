#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Reads field tables where they lie, without allocating. A view lasts as long as the bytes under it
// stay unchanged. To own or build a table, see table.h.
namespace warren::amqp {

// Tables and arrays within one another, counting the outermost.
inline constexpr int nesting_max = 64;

// The tags are RabbitMQ's, which differ from the specification's.
enum class FieldType : char {
  boolean = 't',
  int8 = 'b',
  uint8 = 'B',
  int16 = 's',
  uint16 = 'u',
  int32 = 'I',
  uint32 = 'i',
  int64 = 'l',
  spec_int64 = 'L',  // Signed, like 'l'.
  float32 = 'f',
  float64 = 'd',
  decimal = 'D',
  timestamp = 'T',
  string = 'S',
  bytes = 'x',
  array = 'A',
  table = 'F',
  none = 'V',
};

// As in RabbitMQ's error texts: "longstr", "signedint", "bool".
std::string_view name_of(FieldType type);

// digits / 10^scale
struct Decimal {
  std::uint8_t scale = 0;
  std::uint32_t digits = 0;
  friend bool operator==(const Decimal&, const Decimal&) = default;
};

class TableView;
class ArrayView;

// Each `as_` is empty when the value is of another type.
class ValueView {
 public:
  ValueView() = default;

  FieldType type() const { return type_; }
  // The encoded value, without its tag or length.
  std::string_view payload() const { return payload_; }

  std::optional<bool> as_bool() const;
  std::optional<std::int64_t> as_integer() const;  // Of any width.
  std::optional<double> as_double() const;         // Of either width.
  std::optional<Decimal> as_decimal() const;
  std::optional<std::uint64_t> as_timestamp() const;
  std::optional<std::string_view> as_string() const;
  std::optional<std::string_view> as_bytes() const;
  std::optional<ArrayView> as_array() const;
  std::optional<TableView> as_table() const;

  // For people: 5, true, some text, [1,"a"], {"key":1}.
  std::string to_text() const;

  // The same type and bytes. See also `equivalent`.
  friend bool operator==(const ValueView&, const ValueView&) = default;

 private:
  friend class Value;
  friend class TableView;
  friend class ArrayView;
  ValueView(FieldType type, std::string_view payload) : type_(type), payload_(payload) {}
  // Takes one value off the front of well-formed bytes.
  static ValueView take(std::string_view& bytes);

  FieldType type_ = FieldType::none;
  std::string_view payload_;
};

struct FieldView {
  std::string_view key;
  ValueView value;
};

// Walks the items of a TableView or an ArrayView.
template <class View, class Item>
class ItemIterator {
 public:
  explicit ItemIterator(std::string_view bytes) : rest_(bytes) { ++*this; }
  const Item& operator*() const { return item_; }
  const Item* operator->() const { return &item_; }
  ItemIterator& operator++() {
    bytes_left_ = rest_.size();
    if (bytes_left_ != 0) item_ = View::take(rest_);
    return *this;
  }
  bool operator==(const ItemIterator& other) const { return bytes_left_ == other.bytes_left_; }

 private:
  std::string_view rest_;
  std::size_t bytes_left_ = 0;  // From the start of the current item.
  Item item_;
};

class ArrayView {
 public:
  using Iterator = ItemIterator<ArrayView, ValueView>;

  ArrayView() = default;
  bool empty() const { return bytes_.empty(); }
  Iterator begin() const { return Iterator(bytes_); }
  Iterator end() const { return Iterator({}); }

 private:
  friend ValueView;
  friend Iterator;
  explicit ArrayView(std::string_view bytes) : bytes_(bytes) {}
  static ValueView take(std::string_view& bytes) { return ValueView::take(bytes); }

  std::string_view bytes_;
};

// A well-formed table. Keys keep their order and may repeat; a lookup is a scan to the first match.
class TableView {
 public:
  using Iterator = ItemIterator<TableView, FieldView>;

  TableView() = default;
  // `bytes` are the fields, without the length before them. Empty if malformed or nested too deep.
  static std::optional<TableView> parse(std::string_view bytes, int levels_max = nesting_max);

  std::string_view bytes() const { return bytes_; }
  bool empty() const { return bytes_.empty(); }
  std::size_t size() const;
  Iterator begin() const { return Iterator(bytes_); }
  Iterator end() const { return Iterator({}); }

  std::optional<ValueView> find(std::string_view key) const;
  bool contains(std::string_view key) const { return find(key).has_value(); }
  // Empty when the key is absent or its value is of another type.
  std::optional<bool> find_bool(std::string_view key) const;
  std::optional<std::int64_t> find_integer(std::string_view key) const;
  std::optional<std::string_view> find_string(std::string_view key) const;
  std::optional<TableView> find_table(std::string_view key) const;

  friend bool operator==(const TableView&, const TableView&) = default;

 private:
  friend ValueView;
  friend class Table;
  friend Iterator;
  explicit TableView(std::string_view bytes) : bytes_(bytes) {}
  static FieldView take(std::string_view& bytes);

  std::string_view bytes_;
};

// Equal but for the widths of numbers and the order of keys, at any depth.
bool equivalent(ValueView left, ValueView right);
bool equivalent(TableView left, TableView right);

}  // namespace warren::amqp
