#include "message/batch.h"

namespace warren {

Batch Batch::of(std::span<const MessageView> messages) {
  Batch batch{.count = static_cast<std::uint32_t>(messages.size())};
  std::size_t packed_bytes = 0;
  for (const MessageView& message : messages) {
    packed_bytes += message.packed_bytes();
    batch.body_bytes += message.body.size();
  }
  batch.bytes = Bytes::allocate(packed_bytes);
  char* out = batch.bytes.writable();
  for (const MessageView& message : messages) out = message.pack(out);
  return batch;
}

Batch Batch::take_front(std::uint64_t count_max, std::uint64_t bytes_max) {
  WARREN_CHECK(count > 0 && count_max > 0);
  if (count <= count_max && bytes.size() <= bytes_max) return std::exchange(*this, {});
  Batch front;
  std::size_t front_bytes = 0;
  do {
    const MessageView message = MessageView::unpack(bytes.data() + front_bytes);
    front_bytes += message.packed_bytes();
    front.body_bytes += message.body.size();
    ++front.count;
  } while (front.count < count && front.count < count_max && front_bytes < bytes_max);
  if (front.count == count) return std::exchange(*this, {});
  front.bytes = bytes.slice(0, front_bytes);
  bytes.remove_prefix(front_bytes);
  count -= front.count;
  body_bytes -= front.body_bytes;
  return front;
}

Run Run::take_front(std::uint64_t count_max, std::uint64_t bytes_max) {
  Run front{first, batch.take_front(count_max, bytes_max), persistent, expires_at};
  first = front.ids().end();
  return front;
}

Run Run::part(IdRange range) const {
  WARREN_CHECK(first <= range.first && range.end() <= ids().end());
  Run rest = *this;
  if (range.first != first) rest.take_front(range.first - first);
  return rest.take_front(range.count);
}

}  // namespace warren
