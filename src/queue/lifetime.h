#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "base/time.h"
#include "registry/registry.h"

namespace warren::queue {

// Decides when a queue ends, by auto-delete, x-expires or a client's request, and sees that
// through.
class Lifetime {
 public:
  // `wake` asks for another `review`.
  Lifetime(QueueId queue, bool auto_delete, registry::Registry& registry, Instant now,
           std::function<void()> wake);

  // It takes nothing more, and is about to be deleted.
  bool is_doomed() const { return is_doomed_; }
  Instant last_used() const { return last_used_; }

  void on_used(Instant now) { last_used_ = now; }
  void on_consumer_arrived() { abandoned_at_ = never; }
  void on_last_consumer_left(Instant now, Duration grace);
  void on_deletion_asked(Instant now);

  // True once, if the deletion was refused for want of a disc node. The queue then lives on.
  bool take_reprieve(Instant now);
  // Returns when to call it again.
  Instant review(Instant now, bool is_unused, std::optional<std::uint64_t> expires_ms);

 private:
  QueueId queue_;
  bool auto_delete_;
  bool is_doomed_ = false;
  registry::Registry& registry_;
  std::function<void()> wake_;
  Instant last_used_;
  Instant abandoned_at_ = never;
  Instant delete_at_ = never;
  Instant spared_until_ = Instant::min();
  std::shared_ptr<bool> was_refused_;  // Set by a callback that may outlive this object.
};

}  // namespace warren::queue
