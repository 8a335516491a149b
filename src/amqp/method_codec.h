#pragma once

#include <boost/pfr/core.hpp>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "amqp/frame.h"
#include "amqp/methods.h"
#include "amqp/wire.h"

// Reads and writes the structs of methods.h. Nothing here allocates but `append_method`, and each
// call flattens to straight-line code.
namespace warren::amqp {

namespace method_detail {

template <class Method, class Visitor>
inline void visit_fields(Method& method, Visitor& visitor) {
  if constexpr (!std::is_empty_v<Method>) {
    boost::pfr::for_each_field(method, [&visitor](auto& field) { visitor.visit(field); });
  }
}

// Where the next bool goes. No method has more than eight in a row.
class BitCursor {
 public:
  template <class Field>
  unsigned advance() {
    const unsigned bit = next_;
    next_ = std::is_same_v<Field, bool> ? next_ + 1 : 0;
    return bit;
  }

 private:
  unsigned next_ = 0;
};

template <class Field>
struct NumberOf {
  using Type = Field;
};
template <class Field>
requires std::is_enum_v<Field>
struct NumberOf<Field> {
  using Type = std::underlying_type_t<Field>;
};

struct FieldReader {
  wire::Reader in;
  BitCursor cursor;
  std::uint8_t bits = 0;

  template <class Field>
  void visit(Field& field) {
    [[maybe_unused]] const unsigned bit = cursor.advance<Field>();
    if constexpr (std::is_same_v<Field, bool>) {
      if (bit == 0) bits = in.number<std::uint8_t>();
      field = (bits >> bit & 1) != 0;
    } else if constexpr (std::is_same_v<Field, std::string_view>) {
      field = in.short_string();
    } else if constexpr (std::is_same_v<Field, LongString>) {
      field.text = in.long_string();
    } else if constexpr (std::is_same_v<Field, TableView>) {
      const std::optional<TableView> table = TableView::parse(in.long_string());
      if (!table) return in.fail();
      field = *table;
    } else {
      field = static_cast<Field>(in.number<typename NumberOf<Field>::Type>());
    }
  }
};

struct FieldSizer {
  std::size_t bytes = 0;
  BitCursor cursor;

  template <class Field>
  void visit(const Field& field) {
    [[maybe_unused]] const unsigned bit = cursor.advance<Field>();
    if constexpr (std::is_same_v<Field, bool>) {
      if (bit == 0) ++bytes;
    } else if constexpr (std::is_same_v<Field, std::string_view>) {
      bytes += wire::short_string_bytes(field);
    } else if constexpr (std::is_same_v<Field, LongString>) {
      bytes += sizeof(std::uint32_t) + field.text.size();
    } else if constexpr (std::is_same_v<Field, TableView>) {
      bytes += sizeof(std::uint32_t) + field.bytes().size();
    } else {
      bytes += sizeof field;
    }
  }
};

struct FieldWriter {
  char* out = nullptr;
  BitCursor cursor;

  template <class Field>
  void visit(const Field& field) {
    [[maybe_unused]] const unsigned bit = cursor.advance<Field>();
    if constexpr (std::is_same_v<Field, bool>) {
      if (bit == 0) *out++ = 0;
      out[-1] = static_cast<char>(out[-1] | static_cast<int>(field) << bit);
    } else if constexpr (std::is_same_v<Field, std::string_view>) {
      out = wire::put_short_string(out, field);
    } else if constexpr (std::is_same_v<Field, LongString>) {
      out = wire::put_long_string(out, field.text);
    } else if constexpr (std::is_same_v<Field, TableView>) {
      out = wire::put_long_string(out, field.bytes());
    } else {
      out = wire::put(out, static_cast<typename NumberOf<Field>::Type>(field));
    }
  }
};

}  // namespace method_detail

// Which method a method frame's payload holds: `no_method` if it is too short to say.
inline MethodId read_method_id(std::string_view payload) {
  return MethodId{wire::Reader(payload).number<std::uint32_t>()};
}

// Empty unless the whole payload, id included, is exactly one well-formed Method.
template <class Method>
[[gnu::flatten]] inline std::optional<Method> read_method(std::string_view payload) {
  method_detail::FieldReader reader{wire::Reader(payload)};
  if (MethodId{reader.in.number<std::uint32_t>()} != Method::id) return std::nullopt;
  Method method;
  method_detail::visit_fields(method, reader);
  if (!reader.in.finished()) return std::nullopt;
  return method;
}

// What `write_method` writes.
template <class Method>
[[gnu::flatten]] inline std::size_t method_frame_bytes(const Method& method) {
  method_detail::FieldSizer sizer{frame_overhead_bytes + sizeof(MethodId)};
  method_detail::visit_fields(method, sizer);
  return sizer.bytes;
}

// Writes a whole frame and returns its end. Short strings are cut to 255 bytes.
template <class Method>
[[gnu::flatten]] inline char* write_method(char* out, std::uint16_t channel, const Method& method) {
  char* const payload = out + frame_head_bytes;
  method_detail::FieldWriter writer{wire::put(payload, static_cast<std::uint32_t>(Method::id))};
  method_detail::visit_fields(method, writer);
  write_frame_head(out, FrameType::method, channel, writer.out - payload);
  return write_frame_end(writer.out);
}

template <class Method>
void append_method(std::string& out, std::uint16_t channel, const Method& method) {
  const std::size_t start = out.size();
  out.resize(start + method_frame_bytes(method));
  write_method(out.data() + start, channel, method);
}

}  // namespace warren::amqp
