#pragma once

#include <optional>

#include "message/change.h"
#include "message/id_set.h"
#include "replication/gate.h"

namespace warren::queue {

// Says in the log which messages may have been handed out, so that a new primary marks just those
// as redelivered. Logging each delivery would slow it, so a queue is either *open*, and then any
// message may have been, or *sealed*, with the exact set. It is sealed while nobody is reading it
// and before a planned hand-over, and hands nothing out until its opening is committed.
class Exposure {
 public:
  explicit Exposure(const Marks& marks);

  // What an earlier primary may have handed out.
  static IdSet inherited(const Marks& marks, const IdSet& live);

  bool is_sealed() const { return !opened_at_; }
  bool is_open(replication::Index committed) const {
    return opened_at_ && *opened_at_ <= committed;
  }
  // `index` is the one that `change` will get.
  void open(replication::Index index, Change& change);
  void seal(const IdSet& handed_out, Change& change);

 private:
  bool is_outdated_;
  std::optional<replication::Index> opened_at_;
};

}  // namespace warren::queue
