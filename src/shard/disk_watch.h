#pragma once

#include "storage/store.h"

namespace warren::shard {

// Notices a store whose disk is hung or full. It counts the controller's probes and not time, so
// a process that was frozen does not blame its disk.
class DiskWatch {
 public:
  // Returns whether the store is stalled.
  bool probe(storage::Store& store);

 private:
  storage::Ticket awaited_{};
  storage::Ticket reached_{};
  int probes_without_progress_ = 0;
};

}  // namespace warren::shard
