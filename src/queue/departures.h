#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "base/fifo.h"
#include "base/share.h"
#include "queue/backlog.h"
#include "queue/forwarder.h"

namespace warren::queue {

// Messages on their way from a queue to an exchange. They stay in its log, marked, until their
// targets have committed them, so a failover in between repeats them and never loses them.
class Departures {
 public:
  // Takes over what an earlier primary left unfinished. `wake` asks for another `run`.
  Departures(QueueId queue, storage::Log& log, Backlog& backlog, Forwarder& forwarder,
             Share& memory, std::function<void()> wake);

  // Says in the log that the messages are leaving. They go once `start` is called.
  static void announce(IdRange ids, Departure reason, Change& change);
  void start(IdRange ids, Departure reason) { waiting_.push({ids, ids.first, reason}); }
  // If the caller has the messages `at_hand`, they are not read from the log.
  void add(IdRange ids, Departure reason, Change& change, Run at_hand = {});
  std::size_t waiting_count() const { return waiting_.size(); }

  // Forwards what it can, and returns the messages that have arrived.
  std::vector<IdRange> run(Change& change);

 private:
  struct Entry {
    IdRange ids;  // Those not forwarded yet.
    MessageId marked;
    Departure reason;
    Run at_hand;
  };
  struct Part {
    IdRange ids;
    std::uint64_t cost_bytes;
    MessageId marked;
  };
  struct Inbox {
    std::vector<Part> arrived;
    std::function<void()> wake;
  };

  std::uint64_t window_bytes() const;
  bool forward_next(Change& change);
  void erase_mark_if_done(MessageId marked, Change& change) const;

  QueueId queue_;
  storage::Log& log_;
  Forwarder& forwarder_;
  Fifo<Entry> waiting_;
  Share::Stake in_flight_;
  // By mark. Parts may arrive in any order, since their targets may differ.
  std::map<MessageId, std::uint32_t> parts_in_flight_;
  std::shared_ptr<Inbox> inbox_;  // The forwarder may outlive this object.
};

}  // namespace warren::queue
