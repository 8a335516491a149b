#pragma once

#include <functional>
#include <map>

#include "queue/led_queue.h"
#include "replication/replicator.h"

namespace warren::queue {

// The queues that one shard leads.
class Host final : public replication::Leader {
 public:
  Host(const replication::Surroundings& surroundings, registry::Registry& registry,
       Forwarder& forwarder, metering::Meters& meters, std::uint64_t budget_bytes)
      : context_(surroundings, registry, forwarder, meters, budget_bytes) {}

  void on_lead_started(replication::Primary& primary) override;
  void on_lead_ended(LogId log) override;
  void on_log_advanced(LogId log) override { context_.schedule.touch(log); }

  void on_message(io::Address from, Decoder& decoder);
  void on_settings_changed(QueueId id);
  void on_link_up(NodeId node);
  void on_members_changed();
  // The queues hand nothing more out, and tell their heirs exactly what they have.
  void prepare_to_stop();
  // The controller has vouched for this node, and will not give its queues away before `until`.
  void trust_until(Instant until);
  // Does what is due, and says whether there was anything.
  bool run();
  Instant next() const;

  // For reports. Change nothing through it.
  std::map<QueueId, LedQueue>& queues() { return queues_; }

 private:
  // A queue that waits to hear from every gateway of the view that appointed it.
  struct Collecting {
    QueueId queue;
    Epoch epoch;
    std::uint64_t view_index;
    Instant deadline;
  };

  LedQueue* touch(QueueId id);
  void tell_those_awake(const std::function<void(Queue&)>& tell);
  bool has_heard_all(std::uint64_t view_index) const;

  QueueContext context_;
  std::map<QueueId, LedQueue> queues_;
  Fifo<Collecting> collecting_;
  std::map<io::Address, std::uint64_t> caught_up_;
};

}  // namespace warren::queue
