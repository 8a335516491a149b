#pragma once

#include "message/batch.h"

// For values that have been decoded. Everything else takes these for granted.
namespace warren {

// It does not run on into another epoch.
constexpr bool is_well_formed(IdRange range) {
  return range.count >> 56 == 0 && range.end().epoch() == range.first.epoch();
}

// Its bytes are exactly the messages that it counts, of which there is at least one.
inline bool is_well_formed(const Batch& batch) {
  std::string_view rest = batch.bytes.view();
  std::uint64_t body_bytes = 0;
  for (std::uint32_t left = batch.count; left > 0; --left) {
    if (rest.size() < MessageView::header_bytes) return false;
    const MessageView message = MessageView::unpack(rest.data());
    if (message.packed_bytes() > rest.size()) return false;
    rest.remove_prefix(message.packed_bytes());
    body_bytes += message.body.size();
  }
  return batch.count > 0 && rest.empty() && body_bytes == batch.body_bytes;
}

}  // namespace warren
