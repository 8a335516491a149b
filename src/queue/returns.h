#pragma once

#include <cstdint>
#include <map>

#include "base/codec.h"
#include "message/change.h"

namespace warren::queue {

// How often each message of a quorum queue has come back. Neighbours that came back together share
// one entry, and one mark in the log.
class Returns {
 public:
  explicit Returns(const Marks& marks);

  // Shortens `ids` until all of them have come back equally often, and says how often.
  std::uint32_t trim_to_equal(IdRange& ids) const;
  // For messages whose count is forgotten or was never set.
  void set(IdRange ids, std::uint32_t times, Change& change);
  void forget(IdRange ids, Change& change);

 private:
  struct Stretch {
    std::uint64_t count;
    std::uint32_t times;

    void encode(Encoder& encoder) const;
    void decode(Decoder& decoder);
  };

  void write(MessageId first, Stretch stretch, Change& change);

  std::map<MessageId, Stretch> stretches_;  // By first id.
};

}  // namespace warren::queue
