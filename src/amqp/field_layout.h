#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "amqp/table_view.h"
#include "amqp/wire.h"

// How field values lie on the wire. For this layer only.
namespace warren::amqp::layout {

inline constexpr int counted = -1;  // A 32-bit length comes first.
inline constexpr int unknown = -2;

// The size of a type's payload, or one of the two above.
constexpr int payload_bytes(FieldType type) {
  switch (type) {
    case FieldType::none:
      return 0;
    case FieldType::boolean:
    case FieldType::int8:
    case FieldType::uint8:
      return 1;
    case FieldType::int16:
    case FieldType::uint16:
      return 2;
    case FieldType::int32:
    case FieldType::uint32:
    case FieldType::float32:
      return 4;
    case FieldType::decimal:
      return 5;
    case FieldType::int64:
    case FieldType::spec_int64:
    case FieldType::float64:
    case FieldType::timestamp:
      return 8;
    case FieldType::string:
    case FieldType::bytes:
    case FieldType::array:
    case FieldType::table:
      return counted;
  }
  return unknown;
}

inline FieldType read_type(wire::Reader& in) {
  return static_cast<FieldType>(in.number<std::uint8_t>());
}

inline std::string_view read_payload(wire::Reader& in, FieldType type) {
  const int size = payload_bytes(type);
  if (size == unknown) in.fail();
  return size < 0 ? in.long_string() : in.raw(size);
}

}  // namespace warren::amqp::layout
