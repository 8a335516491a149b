#pragma once

#include <memory>
#include <optional>

#include "queue/queue.h"

namespace warren::queue {

// A queue that this shard leads. While it is empty, cannot expire and has had no gateway in this
// epoch, it has nothing to do or to remember, and so has no Queue.
class LedQueue {
 public:
  LedQueue(QueueContext& context, replication::Primary& primary);

  // Null while it is dormant.
  Queue* awake() { return queue_.get(); }
  Queue& wake();

  void on_settings_changed();
  void end_collecting();

  // As in Queue.
  const replication::Primary& primary() const { return primary_; }
  const definitions::QueueSettings& settings() const;
  const metering::QueueMeters* meters() const { return queue_ ? queue_->meters() : nullptr; }
  bool is_hidden() const { return queue_ && queue_->is_hidden(); }
  Figures figures() const;
  Figures measured_figures() { return queue_ ? queue_->measured_figures() : figures(); }
  std::optional<Answer> counts_at_rest() const;

 private:
  const definitions::Queue& definition() const;
  bool may_stay_dormant() const;

  QueueContext& context_;
  replication::Primary& primary_;
  std::unique_ptr<Queue> queue_;
  bool is_collecting_ = true;
};

}  // namespace warren::queue
