#include "publishing/outbox.h"

#include <algorithm>
#include <utility>

namespace warren::publishing {
namespace {

bool same_terms(const queue::Publication& left, const queue::Publication& right) {
  return left.persistent == right.persistent && left.priority == right.priority &&
         left.ttl_ms == right.ttl_ms;
}

}  // namespace

queue::Publication Outbox::Kind::terms_for(const Handling& handling) const {
  return {.persistent = handling.persistent,
          .priority = std::min(handling.priority, max_priority),
          .ttl_ms = delays ? handling.delay_ms : handling.ttl_ms};
}

void Outbox::add(const MessageView& message, const Handling& handling,
                 std::span<const QueueId> queues) {
  if (message.body.size() >= large_message_bytes && queues.size() > 1) {
    return add(Batch::of({&message, 1}), handling, queues);
  }
  const bool continues =
      !segments_.empty() && segments_.back().packed.empty() &&
      segments_.back().packed_bytes + message.packed_bytes() <= batch_bytes_max &&
      segments_.back().handling == handling &&
      std::equal(queues.begin(), queues.end(), last_queues_.begin(), last_queues_.end());
  if (!continues) open_segment(handling, queues);
  append(message);
}

void Outbox::add(Batch message, const Handling& handling, std::span<const QueueId> queues) {
  open_segment(handling, queues);
  append(*message.begin());
  segments_.back().packed = std::move(message.bytes);
}

std::string_view Outbox::keep(const Bytes& bytes) {
  if (kept_.empty() || kept_.back().data() != bytes.data()) kept_.push_back(bytes);
  return bytes.view();
}

void Outbox::open_segment(const Handling& handling, std::span<const QueueId> queues) {
  for (const QueueId queue : queues) target_for(queue).segments.push_back(segments_.size());
  segments_.push_back(
      {.messages = {.first = static_cast<std::uint32_t>(messages_.size())}, .handling = handling});
  last_queues_.assign(queues.begin(), queues.end());
}

void Outbox::append(const MessageView& message) {
  Segment& segment = segments_.back();
  ++segment.messages.count;
  segment.packed_bytes += message.packed_bytes();
  segment.body_bytes += message.body.size();
  messages_.push_back(message);
}

Outbox::Target& Outbox::target_for(QueueId queue) {
  const auto next = static_cast<std::uint32_t>(target_indexes_.size());
  const std::uint32_t index = target_indexes_.try_emplace(queue, next).first->second;
  if (index == targets_.size()) targets_.emplace_back();
  targets_[index].queue = queue;
  return targets_[index];
}

Shipment Outbox::pack(const definitions::Catalog& catalog) {
  Shipment shipment{.count = static_cast<std::uint32_t>(messages_.size())};
  const std::span targets(targets_.data(), target_indexes_.size());
  shipment.parts.reserve(targets.size());
  for (std::uint32_t index = 0; index < targets.size(); ++index) {
    const definitions::Queue* queue = catalog.queue(targets[index].queue);
    if (queue == nullptr) continue;
    targets[index].kind = {.max_priority = queue->settings.max_priority,
                           .delays = queue->record.type == definitions::QueueType::delayed};
    pack_target(index, shipment);
  }
  // Erased one by one: `clear` would cost as much as the widest fan-out ever seen.
  for (Target& target : targets) {
    target_indexes_.erase(target.queue);
    target.segments.clear();
  }
  messages_.clear();
  segments_.clear();
  kept_.clear();
  return shipment;
}

void Outbox::pack_target(std::uint32_t index, Shipment& shipment) {
  Target& target = targets_[index];
  if (target.kind.max_priority != 0) {
    // The queue would sort them anyway, and this way mixed priorities still make large batches.
    const auto priority = [&](std::uint32_t segment) {
      return std::min(segments_[segment].handling.priority, target.kind.max_priority);
    };
    std::stable_sort(target.segments.begin(), target.segments.end(),
                     [&](auto left, auto right) { return priority(left) > priority(right); });
  }
  if (const Target* twin = packed_twin(target)) {
    for (std::uint32_t part = twin->parts.first; part < twin->parts.end(); ++part) {
      shipment.parts.push_back(shipment.parts[part]);
      shipment.parts.back().queue = target.queue;
    }
    return;
  }
  target.parts.first = shipment.parts.size();
  for (std::size_t next = 0; next < target.segments.size();) {
    next = pack_part(target, next, shipment);
  }
  target.parts.count = shipment.parts.size() - target.parts.first;
  target.previous_packer = std::exchange(segments_[target.segments.front()].last_packer, index);
}

const Outbox::Target* Outbox::packed_twin(const Target& target) const {
  // Missing a twin costs only a copy, so the search is cut short before it turns quadratic.
  constexpr int candidates_max = 8;
  std::uint32_t index = segments_[target.segments.front()].last_packer;
  for (int tried = 0; index != none && tried < candidates_max; ++tried) {
    const Target& candidate = targets_[index];
    if (candidate.kind == target.kind && candidate.segments == target.segments) return &candidate;
    index = candidate.previous_packer;
  }
  return nullptr;
}

// Packs as many of the target's segments from `start` on as go together, and returns the next.
std::size_t Outbox::pack_part(const Target& target, std::size_t start, Shipment& shipment) const {
  const Segment& first = segments_[target.segments[start]];
  Shipment::Part part{.queue = target.queue,
                      .publication = target.kind.terms_for(first.handling),
                      .spans = {static_cast<std::uint32_t>(shipment.spans.size()), 1}};
  shipment.spans.push_back(first.messages);
  std::uint64_t packed_bytes = first.packed_bytes;
  std::size_t end = start + 1;
  for (; end < target.segments.size() && first.packed.empty(); ++end) {
    const Segment& next = segments_[target.segments[end]];
    packed_bytes += next.packed_bytes;
    if (!next.packed.empty() || packed_bytes > batch_bytes_max ||
        !same_terms(part.publication, target.kind.terms_for(next.handling))) {
      break;
    }
    shipment.spans.push_back(next.messages);
    ++part.spans.count;
  }
  part.publication.batch = first.packed.empty()
                               ? batch_of(std::span(target.segments).subspan(start, end - start))
                               : Batch{first.packed, 1, first.body_bytes};
  shipment.parts.push_back(std::move(part));
  return end;
}

Batch Outbox::batch_of(std::span<const std::uint32_t> segments) const {
  Batch batch;
  std::size_t packed_bytes = 0;
  for (const std::uint32_t index : segments) {
    batch.count += segments_[index].messages.count;
    batch.body_bytes += segments_[index].body_bytes;
    packed_bytes += segments_[index].packed_bytes;
  }
  batch.bytes = Bytes::allocate(packed_bytes);
  char* out = batch.bytes.writable();
  for (const std::uint32_t index : segments) {
    const Span span = segments_[index].messages;
    for (const MessageView& message : std::span(messages_).subspan(span.first, span.count)) {
      out = message.pack(out);
    }
  }
  return batch;
}

}  // namespace warren::publishing
