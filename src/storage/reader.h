#pragma once

#include <algorithm>
#include <cstdint>

#include "storage/message_file.h"

namespace warren::storage {

// What the loader remembers of a log that has lately needed a load. When there is no room to keep
// messages from one of a reader's turns to its next, a load should hold just what it takes in one.
class Reader {
 public:
  // In messages, or zero until it is known.
  std::uint64_t appetite() const { return appetite_; }

  void on_loaded(IdRange ids) { loaded_ = ids; }
  void on_served(std::uint64_t turn) { served_in_turn_ = turn; }
  void on_missed(MessageId id, std::uint64_t turn) {
    if (loaded_.contains(id) && id != loaded_.first) {
      appetite_ = id - loaded_.first;  // The rest was evicted unused.
    } else if (id == loaded_.end() && turn == served_in_turn_ && loaded_.count >= appetite_) {
      appetite_ = loaded_.count + std::max<std::uint64_t>(loaded_.count / 4, 1);
    }
  }

  bool is_recent = true;
  IndexPart bookmark;  // Spares small loads from reading the whole index.

 private:
  IdRange loaded_;
  std::uint64_t served_in_turn_ = 0;
  std::uint64_t appetite_ = 0;
};

}  // namespace warren::storage
