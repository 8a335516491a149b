#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "definitions/queue_settings.h"
#include "queue/backlog.h"
#include "queue/budget.h"
#include "queue/delays.h"
#include "queue/departures.h"
#include "queue/messages.h"

namespace warren::queue {

// What a queue's settings do to its messages: priorities, length limits, expiry, delivery limits,
// dead-lettering and delays. It knows nothing of clients, and writes its decisions into `draft`,
// the log's next record.
class Contents {
 public:
  // A publication's place in the queue, to take effect when its record is committed.
  struct Admission {
    IdRange accepted;
    std::uint64_t body_bytes = 0;
    bool expires = false;
    IdRange dead_lettered;  // Refused under reject-publish-dlx.
  };

  struct Setup {
    QueueId queue;
    Epoch epoch;
    bool durable;
    storage::Log& log;
    Change& draft;
    Forwarder& forwarder;
    Budget& budget;
    std::function<void()> wake;
  };

  Contents(const Setup& setup, const definitions::QueueSettings& settings);

  const definitions::QueueSettings& settings() const { return settings_; }
  void configure(const definitions::QueueSettings& settings) { settings_ = settings; }
  bool refuses_when_full() const;
  Backlog& backlog() { return backlog_; }
  const Backlog& backlog() const { return backlog_; }

  // Messages that waiting consumers have `spare` credit for do not count against a limit.
  Admission admit(Publication publication, Credit spare, WallMillis now);
  void on_committed(const Admission& admission);

  // Whether `backlog().take` may be called. Expired messages at the front are dropped first.
  bool has_deliverable(WallMillis now);
  // For messages that were taken and have not come back since.
  void settle(IdRange ids, Settlement settlement);
  std::uint64_t purge();

  // Call after consumers have had their turn. Returns when the next message is due to leave, or 0.
  WallMillis enforce(WallMillis now);
  // Whether that has moved delayed messages in the draft. They wait until it is committed.
  bool close_moves() { return delays_ && delays_->close_moves(); }
  void on_moves_committed() { delays_->on_moves_committed(); }

 private:
  struct KnownFront {
    MessageId id;
    WallMillis expires_at = 0;
    WallMillis seen_at = 0;
  };

  std::uint32_t room_for(const Batch& batch, Credit spare);
  WallMillis expiry_of(const Publication& publication, WallMillis now) const;
  bool should_store(bool must_last);
  // Gives the run its ids, and puts it in the draft.
  IdRange append_to_lane(std::uint8_t lane, Run run);
  void requeue(IdRange ids);
  void remove(IdRange ids);
  void drop(IdRange ids, Departure reason);
  WallMillis drop_expired(WallMillis now);
  void drop_overflow();
  WallMillis release_delayed(WallMillis now);

  definitions::QueueSettings settings_;
  Epoch epoch_;
  bool durable_;
  Change& draft_;
  Backlog backlog_;
  Departures departures_;
  std::map<std::uint8_t, std::uint64_t> next_offsets_;
  bool last_was_stored_ = false;
  std::uint64_t transient_stretches_ = 0;
  std::uint64_t uncommitted_count_ = 0;
  std::uint64_t uncommitted_body_bytes_ = 0;
  // Committed in this turn. A waiting consumer gets them even if they have expired: that is TTL 0.
  IdSet fresh_;
  KnownFront known_front_;
  std::unique_ptr<Delays> delays_;  // Only behind a delayed exchange.
};

}  // namespace warren::queue
