#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/share.h"
#include "storage/store.h"

namespace warren::queue {

// When the messages behind a delayed exchange are due. Neighbours that fall due in order share one
// entry, and their times are read back from the store. So a backlog with a few distinct delays
// costs almost no memory, however long it is.
class Delays {
 public:
  Delays(storage::Log& log, Share& memory) : log_(log), stake_(memory) {}

  // Keeps similar delays together, so that each lane falls due nearly in order.
  static std::uint8_t lane_for(std::uint64_t delay_ms);

  // False while the index of all the shard's delayed messages is full.
  bool admits_more();
  void add(const Run& run);
  // The earliest messages, if they are due and have not to come from disk first.
  std::optional<IdRange> take_due(WallMillis now);
  // None is due before this. Zero if there are none.
  WallMillis next_due() const { return by_due_.empty() ? 0 : by_due_.begin()->first; }

 private:
  struct Stretch {
    std::uint64_t count;
    WallMillis last_due;
  };

  void recount();

  storage::Log& log_;
  Share::Stake stake_;
  bool has_warned_ = false;
  std::map<MessageId, Stretch> stretches_;
  std::set<std::pair<WallMillis, MessageId>> by_due_;
};

}  // namespace warren::queue
