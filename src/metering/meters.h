#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "metering/latencies.h"
#include "metering/meter.h"

namespace warren::metering {

// What one shard has counted for the node, or for one virtual host.
struct TotalMeters {
  Meter<Traffic> traffic{Retention::day};  // Of its channels.
  Meter<Length> lengths{Retention::day};   // Of the queues that it leads.
  Meter<Octets> octets{Retention::day};
};

struct VhostMeters : TotalMeters {
  std::map<std::string, Meter<Routing>, std::less<>> exchanges;
};

// What has happened to a queue while this shard led it. It is kept while another does, so that no
// counter falls when the queue comes back.
struct QueueMeters {
  Meter<Traffic> traffic;
  Meter<Length> lengths;
  std::shared_ptr<VhostMeters> vhost;
};

// One shard's meters, but for those of single channels and connections. A meter is made when there
// is first something to count.
class Meters {
 public:
  // Clients may hold on to it for a moment after it has been forgotten.
  const std::shared_ptr<VhostMeters>& vhost(const std::string& name);
  const auto& vhosts() const { return vhosts_; }
  // It stays where it is until it is forgotten.
  QueueMeters& queue(QueueId id, const std::string& vhost_name);
  bool has_queue(QueueId id) const { return queues_.contains(id); }

  void set_length(QueueMeters& queue, Length length, std::uint64_t count, WallMillis now);
  // Its messages no longer count here.
  void on_lead_ended(QueueId id, WallMillis now);

  void forget_queue(QueueId id, WallMillis now);
  void forget_exchange(const std::string& vhost_name, const std::string& name);
  template <class Predicate>
  void keep_vhosts(Predicate exists) {
    std::erase_if(vhosts_, [&](const auto& entry) { return !exists(entry.first); });
  }
  // Frees the old history of the meters that have gone quiet. Call it every few minutes.
  void thin(WallMillis now);

  TotalMeters node;
  Meter<Churn> churn{Retention::day};
  std::uint64_t routed = 0;  // A message counts once for each of its queues.
  std::uint64_t published_for_confirm = 0;
  std::uint64_t enqueued = 0;
  Latencies commits;  // From a batch's arrival at its queue until every in-sync copy has it safe.
  Latencies disk_syncs;

 private:
  std::map<std::string, std::shared_ptr<VhostMeters>, std::less<>> vhosts_;
  std::map<QueueId, QueueMeters> queues_;
};

}  // namespace warren::metering
