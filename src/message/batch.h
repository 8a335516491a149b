#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "base/bytes.h"
#include "base/time.h"
#include "message/message_id.h"

namespace warren {

// One message, in memory that something else owns. Packed, it is a 10-byte header (little-endian
// u32 body size, u32 properties size, u8 exchange size, u8 routing key size) and the four parts.
struct MessageView {
  std::string_view exchange;
  std::string_view routing_key;
  std::string_view properties;  // AMQP's property flags and list, as they arrived.
  std::string_view body;

  static constexpr std::size_t header_bytes = 10;
  static_assert(std::endian::native == std::endian::little);

  std::size_t packed_bytes() const {
    return header_bytes + exchange.size() + routing_key.size() + properties.size() + body.size();
  }

  // Packs all but the body, which is to have `body_bytes`, and returns where the body goes.
  char* pack_head(char* out, std::size_t body_bytes) const {
    const std::uint64_t sizes = body_bytes | std::uint64_t{properties.size()} << 32;
    std::memcpy(out, &sizes, sizeof sizes);
    out[8] = static_cast<char>(exchange.size());
    out[9] = static_cast<char>(routing_key.size());
    return put(put(put(out + header_bytes, exchange), routing_key), properties);
  }
  // Returns the end of what it wrote.
  char* pack(char* out) const { return put(pack_head(out, body.size()), body); }

  // The next message starts at the end of this one's body.
  static MessageView unpack(const char* in) {
    std::uint64_t sizes = 0;
    std::memcpy(&sizes, in, sizeof sizes);
    MessageView message;
    message.exchange = {in + header_bytes, static_cast<std::uint8_t>(in[8])};
    message.routing_key = {message.exchange.end(), static_cast<std::uint8_t>(in[9])};
    message.properties = {message.routing_key.end(), sizes >> 32};
    message.body = {message.properties.end(), static_cast<std::uint32_t>(sizes)};
    return message;
  }

 private:
  static char* put(char* out, std::string_view part) { return out + part.copy(out, part.size()); }
};

// Packed messages, one after another. The publisher's shard packs them once; the same bytes then go
// to the queue, its backups, their disks and the consumer's shard.
struct Batch {
  Bytes bytes;
  std::uint32_t count = 0;
  std::uint64_t body_bytes = 0;

  class Iterator {
   public:
    explicit Iterator(const char* at) : at_(at) {}
    MessageView operator*() const { return MessageView::unpack(at_); }
    Iterator& operator++() {
      at_ = MessageView::unpack(at_).body.end();
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const char* at_;
  };
  Iterator begin() const { return Iterator(bytes.data()); }
  Iterator end() const { return Iterator(bytes.data() + bytes.size()); }

  static Batch of(std::span<const MessageView> messages);
  // Splits off the first messages, without copying: `count_max` of them, or fewer once they fill
  // `bytes_max`, but at least one.
  Batch take_front(std::uint64_t count_max, std::uint64_t bytes_max = UINT64_MAX);
};

// A batch in a log: its messages have consecutive ids, and share what decides their fate.
struct Run {
  MessageId first;
  Batch batch;
  bool persistent = false;
  WallMillis expires_at = 0;  // Zero for never.

  IdRange ids() const { return {first, batch.count}; }
  Run take_front(std::uint64_t count_max, std::uint64_t bytes_max = UINT64_MAX);
  // The part with these ids, which must lie within the run.
  Run part(IdRange range) const;
};

}  // namespace warren
