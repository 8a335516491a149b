#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "amqp/wire.h"

// Frames are read where they lie and written into room that the caller has made. Each `write_`
// returns the end of what it wrote. For method frames, see method_codec.h.
namespace warren::amqp {

inline constexpr std::string_view protocol_header{"AMQP\0\0\x09\x01", 8};
inline constexpr std::string_view heartbeat_frame{"\x08\0\0\0\0\0\0\xce", 8};

inline constexpr std::size_t frame_head_bytes = 7;
inline constexpr std::size_t frame_overhead_bytes = frame_head_bytes + 1;
// The least frame limit that a peer may ask for. Limits count the overhead.
inline constexpr std::uint32_t frame_bytes_min = 4096;
inline constexpr char frame_end = '\xce';

enum class FrameType : std::uint8_t { method = 1, header = 2, body = 3, heartbeat = 8 };

struct Frame {
  FrameType type{};  // As it arrived, so perhaps none of the four.
  std::uint16_t channel = 0;
  std::uint32_t payload_bytes = 0;
  std::string_view payload;

  std::size_t wire_bytes() const { return payload_bytes + frame_overhead_bytes; }
};

enum class FrameStatus : std::uint8_t { complete, incomplete, too_large, bad_end };

// Reads the frame at the start of `in`. All but its payload is set once seven bytes have come.
inline FrameStatus read_frame(std::string_view in, std::size_t frame_bytes_max, Frame& frame) {
  if (in.size() < frame_head_bytes) return FrameStatus::incomplete;
  frame.type = static_cast<FrameType>(in[0]);
  frame.channel = wire::load<std::uint16_t>(in.data() + 1);
  frame.payload_bytes = wire::load<std::uint32_t>(in.data() + 3);
  if (frame.wire_bytes() > frame_bytes_max) return FrameStatus::too_large;
  if (frame.wire_bytes() > in.size()) return FrameStatus::incomplete;
  frame.payload = {in.data() + frame_head_bytes, frame.payload_bytes};
  return in[frame.wire_bytes() - 1] == frame_end ? FrameStatus::complete : FrameStatus::bad_end;
}

inline char* write_frame_head(char* out, FrameType type, std::uint16_t channel,
                              std::size_t payload_bytes) {
  out = wire::put(out, static_cast<std::uint8_t>(type));
  return wire::put(wire::put(out, channel), static_cast<std::uint32_t>(payload_bytes));
}

inline char* write_frame_end(char* out) {
  *out = frame_end;
  return out + 1;
}

inline char* write_frame(char* out, FrameType type, std::uint16_t channel,
                         std::string_view payload) {
  out = write_frame_head(out, type, channel, payload.size());
  return write_frame_end(wire::put_raw(out, payload));
}

// The only class whose methods carry content.
inline constexpr std::uint16_t basic_class = 60;

struct ContentHeader {
  static constexpr std::size_t fixed_bytes = 12;

  std::uint16_t class_id = basic_class;
  std::uint64_t body_bytes = 0;
  std::string_view properties;  // Flags and list, not yet checked: see properties.h.
};

inline std::optional<ContentHeader> read_content_header(std::string_view payload) {
  if (payload.size() < ContentHeader::fixed_bytes) return std::nullopt;
  return ContentHeader{.class_id = wire::load<std::uint16_t>(payload.data()),
                       .body_bytes = wire::load<std::uint64_t>(payload.data() + 4),
                       .properties = payload.substr(ContentHeader::fixed_bytes)};
}

inline std::size_t content_header_frame_bytes(std::string_view properties) {
  return frame_overhead_bytes + ContentHeader::fixed_bytes + properties.size();
}

inline char* write_content_header(char* out, std::uint16_t channel, const ContentHeader& header) {
  out = write_frame_head(out, FrameType::header, channel,
                         ContentHeader::fixed_bytes + header.properties.size());
  out = wire::put(wire::put(out, header.class_id), std::uint16_t{0});
  return write_frame_end(wire::put_raw(wire::put(out, header.body_bytes), header.properties));
}

// What `write_content` writes. `frame_bytes_max` is a real limit here, never AMQP's 0 for none.
inline std::size_t content_bytes(std::string_view properties, std::size_t body_bytes,
                                 std::size_t frame_bytes_max) {
  const std::size_t part_bytes_max = frame_bytes_max - frame_overhead_bytes;
  const std::size_t parts = body_bytes <= part_bytes_max
                                ? static_cast<std::size_t>(body_bytes != 0)
                                : (body_bytes + part_bytes_max - 1) / part_bytes_max;
  return content_header_frame_bytes(properties) + body_bytes + parts * frame_overhead_bytes;
}

// Writes the header frame and as many body frames as it takes.
inline char* write_content(char* out, std::uint16_t channel, std::string_view properties,
                           std::string_view body, std::size_t frame_bytes_max) {
  out = write_content_header(out, channel, {.body_bytes = body.size(), .properties = properties});
  while (!body.empty()) {
    const std::string_view part = body.substr(0, frame_bytes_max - frame_overhead_bytes);
    out = write_frame(out, FrameType::body, channel, part);
    body.remove_prefix(part.size());
  }
  return out;
}

}  // namespace warren::amqp
