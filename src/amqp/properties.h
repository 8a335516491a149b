#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "amqp/table_view.h"

namespace warren::amqp {

// The properties of a message that has none.
inline constexpr std::string_view no_properties{"\0\0", 2};

inline constexpr std::uint8_t transient_mode = 1;
inline constexpr std::uint8_t persistent_mode = 2;

// A message's properties, as views of the flags and list that it arrived with. To rewrite some,
// parse, assign or reset those fields, and call `to_bytes`: the others come out as they were.
struct Properties {
  std::optional<std::string_view> content_type;
  std::optional<std::string_view> content_encoding;
  std::optional<TableView> headers;
  std::optional<std::uint8_t> delivery_mode;
  std::optional<std::uint8_t> priority;
  std::optional<std::string_view> correlation_id;
  std::optional<std::string_view> reply_to;
  std::optional<std::string_view> expiration;
  std::optional<std::string_view> message_id;
  std::optional<std::uint64_t> timestamp;
  std::optional<std::string_view> type;
  std::optional<std::string_view> user_id;
  std::optional<std::string_view> app_id;
  std::optional<std::string_view> cluster_id;

  // Checks everything, the headers too, without allocating. Empty if malformed.
  static std::optional<Properties> parse(std::string_view bytes);
  // Texts are cut to 255 bytes.
  std::string to_bytes() const;

  bool persistent() const { return delivery_mode == persistent_mode; }

  friend bool operator==(const Properties&, const Properties&) = default;
};

}  // namespace warren::amqp
