#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>

#include "base/time.h"
#include "oversight/failovers.h"

namespace warren::oversight {

// Logs what happens to the cluster's queues. It waits for a burst of changes to end, and then
// writes a line for each kind of change, however many queues that concerns.
class Chronicle {
 public:
  explicit Chronicle(const replication::ClusterView& view) : view_(view) {}

  // Call it before the view applies the update.
  void on_view(const controller::ViewUpdate& update, const definitions::Catalog& catalog,
               Instant now);
  void write_if_due(const definitions::Catalog& catalog, const FailoverReport& failovers,
                    Instant now);

 private:
  struct Tally {
    std::uint64_t count = 0;
    QueueId last{};

    void add(QueueId queue) { *this = {count + 1, queue}; }
    // The queue's name if there is only one, or else their number.
    std::string describe(const definitions::Catalog& catalog) const;
  };

  void write_failovers(const std::deque<Failover>& recent);
  void write_copies(const definitions::Catalog& catalog);
  void write_standing(const definitions::Catalog& catalog);

  const replication::ClusterView& view_;
  Instant quiet_at_ = never;
  Instant overdue_at_ = never;
  std::map<NodeId, Tally> fell_behind_;
  std::map<NodeId, Tally> caught_up_;
  std::deque<Failover> written_failovers_;
  std::string written_troubles_;
};

}  // namespace warren::oversight
