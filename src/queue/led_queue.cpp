#include "queue/led_queue.h"

namespace warren::queue {

LedQueue::LedQueue(QueueContext& context, replication::Primary& primary)
    : context_(context), primary_(primary) {
  if (!may_stay_dormant()) wake();
}

const definitions::Queue& LedQueue::definition() const {
  const definitions::Queue* definition = context_.registry.catalog().queue(primary_.id());
  WARREN_CHECK(definition != nullptr);
  return *definition;
}

// An open queue has to be sealed, and one that was led here before has counters to go on with.
bool LedQueue::may_stay_dormant() const {
  const definitions::QueueSettings& settings = definition().settings;
  return primary_.log().live().empty() && !settings.expires_ms &&
         settings.type != definitions::QueueType::delayed &&
         Exposure(primary_.log().marks()).is_sealed() && !context_.meters.has_queue(primary_.id());
}

Queue& LedQueue::wake() {
  if (!queue_) {
    queue_ = std::make_unique<Queue>(context_, primary_, definition());
    if (!is_collecting_) queue_->end_collecting();
  }
  return *queue_;
}

void LedQueue::on_settings_changed() {
  if (queue_ || !may_stay_dormant()) wake().configure(definition().settings);
}

void LedQueue::end_collecting() {
  is_collecting_ = false;
  if (queue_) queue_->end_collecting();
}

const definitions::QueueSettings& LedQueue::settings() const {
  return queue_ ? queue_->settings() : definition().settings;
}

Figures LedQueue::figures() const {
  return queue_ ? queue_->figures() : Figures{.memory_bytes = sizeof(replication::Primary)};
}

std::optional<Answer> LedQueue::counts_at_rest() const {
  if (queue_) return queue_->counts_at_rest();
  return primary_.committed() > 0 ? std::optional(Answer{}) : std::nullopt;
}

}  // namespace warren::queue
