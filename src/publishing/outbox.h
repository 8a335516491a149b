#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "definitions/catalog.h"
#include "message/batch.h"
#include "publishing/scan.h"
#include "publishing/shipment.h"

namespace warren::publishing {

// Gathers views of routed messages, and then copies each queue's share into as few batches as it
// can. Queues that got the same messages share the batches. Reuse one, and gathering does not
// allocate.
class Outbox {
 public:
  static constexpr std::size_t batch_bytes_max = 256 << 10;  // But for a single larger message.
  // From this size on, a batch of its own costs a message less than another copy would.
  static constexpr std::size_t large_message_bytes = 16 << 10;

  // What `message` views must last until `pack`. There may be no queues.
  void add(const MessageView& message, const Handling& handling, std::span<const QueueId> queues);
  // For a message that is packed already, alone.
  void add(Batch message, const Handling& handling, std::span<const QueueId> queues);
  // Returns a view that lasts until `pack`.
  std::string_view keep(const Bytes& bytes);

  // Takes everything out.
  Shipment pack(const definitions::Catalog& catalog);

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  // Neighbouring messages with the same handling and queues.
  struct Segment {
    Span messages;
    Handling handling;
    std::uint64_t packed_bytes = 0;
    std::uint64_t body_bytes = 0;
    Bytes packed;                      // Set if it came packed.
    std::uint32_t last_packer = none;  // The last target packed that begins with this segment.
  };

  // The parts of a queue's settings that decide how its messages are batched.
  struct Kind {
    std::uint8_t max_priority = 0;
    bool delays = false;
    queue::Publication terms_for(const Handling& handling) const;
    friend bool operator==(const Kind&, const Kind&) = default;
  };

  struct Target {
    QueueId queue{};
    std::vector<std::uint32_t> segments;
    Kind kind;
    Span parts;
    std::uint32_t previous_packer = none;
  };

  void open_segment(const Handling& handling, std::span<const QueueId> queues);
  void append(const MessageView& message);
  Target& target_for(QueueId queue);
  void pack_target(std::uint32_t index, Shipment& shipment);
  const Target* packed_twin(const Target& target) const;
  std::size_t pack_part(const Target& target, std::size_t start, Shipment& shipment) const;
  Batch batch_of(std::span<const std::uint32_t> segments) const;

  std::vector<MessageView> messages_;
  std::vector<Segment> segments_;
  std::vector<QueueId> last_queues_;
  std::vector<Target> targets_;  // Those past the size of `target_indexes_` are spare.
  boost::unordered_flat_map<QueueId, std::uint32_t> target_indexes_;
  std::vector<Bytes> kept_;
};

}  // namespace warren::publishing
