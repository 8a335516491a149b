#pragma once

#include <cstdint>

#include "base/share.h"
#include "queue/returns.h"
#include "queue/terms.h"
#include "storage/store.h"

namespace warren::queue {

// A queue's ready messages, in delivery order. It holds ids; the bytes stay in the store.
class Backlog {
 public:
  // It starts with all that the log holds.
  Backlog(storage::Log& log, Share& head_memory);

  const IdSet& ids() const { return ready_; }
  const IdSet& seen() const { return seen_; }
  std::uint64_t count() const { return ready_.count(); }
  // Inherited and returned messages count only once `measure` has read them.
  std::uint64_t body_bytes() const { return body_bytes_; }
  std::uint64_t unmeasured_count() const { return unmeasured_.count(); }
  // The mean of the last run that was read.
  std::uint64_t usual_body_bytes() const { return usual_body_bytes_; }
  // False while some are still on their way from disk.
  bool measure();

  void add(IdRange ids, std::uint64_t body_bytes);
  void put_back(IdRange ids, bool was_seen);
  // Takes ready messages from anywhere.
  void extract(IdRange ids);
  IdSet extract_all();

  // The run at the front, which may go on into ids that are not ready. Null if there is none, or
  // if it is on its way from disk.
  const Run* head();
  // `head` has had to wait for the disk since that was last forgotten.
  bool has_waited() const { return has_waited_; }
  void forget_waiting() { has_waited_ = false; }
  // Takes at least one message from the front of `head()`, which must not be null.
  Delivery take(std::uint64_t count_max, std::uint64_t bytes_max);
  // Lets go of the memory that `head` keeps at hand.
  void release_head();
  // Keeps it between turns only while the shard has memory for that.
  void keep_head_if_affordable();

  // Counts one more return of the first of `ids`, and shortens it to those. Gives their total.
  std::uint32_t count_return(IdRange& ids, Change& change);
  // The messages have left the queue for good.
  void forget(IdRange ids, Change& change);

 private:
  storage::Log& log_;
  IdSet ready_;
  IdSet seen_;        // Returned, or inherited and perhaps handed out.
  IdSet unmeasured_;  // Ready, but not in body_bytes_.
  std::uint64_t body_bytes_ = 0;
  std::uint64_t usual_body_bytes_ = 0;
  Returns returns_;
  Run head_;
  bool has_waited_ = false;
  Share::Stake head_stake_;
};

// Reads the messages in `ids`, taking them out of the set and adding their bodies to `body_bytes`,
// until one has to come from disk. Says whether the set is empty.
bool measure_bodies(storage::Log& log, IdSet& ids, std::uint64_t& body_bytes);

}  // namespace warren::queue
