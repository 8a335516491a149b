#include "publishing/forwarder.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "publishing/redirector.h"
#include "registry/registry.h"

namespace warren::publishing {

// One `forward`: publishes in rounds, until no queue has anything left to take.
class Forwarder::Job final : public queue::PublishListener,
                             public std::enable_shared_from_this<Job> {
 public:
  Job(Forwarder& owner, QueueId source, std::vector<Shipment::Part> parts,
      std::function<void()> done)
      : owner_(owner), source_(source), parts_(std::move(parts)), done_(std::move(done)) {}

  void start_round() {
    if (owner_.registry_.catalog().queue(source_) == nullptr) parts_.clear();
    unanswered_ = parts_.size();
    if (parts_.empty()) return end_round();
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      owner_.gateway_.publish(parts_[index].queue, parts_[index].publication, shared_from_this(),
                              index);
    }
  }

  void on_published(std::uint64_t token, std::uint32_t accepted) override {
    Shipment::Part& part = parts_[token];
    if (accepted > 0) part.publication.batch.take_front(accepted);
    if (part.publication.batch.count == 0 || !dead_letters_refusals(part.queue)) return answered();
    // Unless that queue is down, it has passed the rest on, and would do so again at every round.
    owner_.gateway_.ask(part.queue, queue::Question::count,
                        [self = shared_from_this(), &part](const queue::Answer& answer) {
                          if (answer.outcome != queue::Outcome::down) part.publication = {};
                          self->answered();
                        });
  }

 private:
  bool dead_letters_refusals(QueueId id) const {
    const definitions::Queue* queue = owner_.registry_.catalog().queue(id);
    return queue != nullptr &&
           queue->settings.overflow == definitions::Overflow::reject_publish_dlx;
  }

  void answered() {
    if (--unanswered_ == 0) end_round();
  }

  void end_round() {
    constexpr Duration pause_max = 2s;
    std::erase_if(parts_, [](const auto& part) { return part.publication.batch.count == 0; });
    if (parts_.empty()) return owner_.finished_.push_back(std::move(done_));
    owner_.retries_.emplace(owner_.clock_.now() + pause_, shared_from_this());
    pause_ = std::min(2 * pause_, pause_max);
  }

  Forwarder& owner_;
  QueueId source_;
  std::vector<Shipment::Part> parts_;
  std::function<void()> done_;
  std::size_t unanswered_ = 0;
  Duration pause_ = 50ms;
};

Forwarder::Forwarder(registry::Registry& registry, queue::Gateway& gateway, io::Clock& clock)
    : registry_(registry),
      gateway_(gateway),
      clock_(clock),
      redirector_(std::make_unique<Redirector>()) {}

Forwarder::~Forwarder() = default;

void Forwarder::forward(QueueId source, const Run& run, queue::Departure reason,
                        std::function<void()> done) {
  const definitions::Catalog& catalog = registry_.catalog();
  const definitions::Queue* queue = catalog.queue(source);
  if (queue == nullptr) return finished_.push_back(std::move(done));
  Redirector::Redirected redirected =
      redirector_->redirect(catalog, *queue, run.batch, reason, clock_.wall_millis());
  if (redirected.dropped_cycle && clock_.now() >= next_cycle_warning_) {
    next_cycle_warning_ = clock_.now() + 1min;
    log::warning("queue '{}' in vhost '{}' dropped messages that were dead-lettered in a cycle",
                 queue->record.name, queue->record.vhost);
  }
  std::make_shared<Job>(*this, source, std::move(redirected.shipment.parts), std::move(done))
      ->start_round();
}

Instant Forwarder::end_turn() {
  const Instant now = clock_.now();
  while (!retries_.empty() && retries_.begin()->first <= now) {
    retries_.extract(retries_.begin()).mapped()->start_round();
  }
  for (const std::function<void()>& done : std::exchange(finished_, {})) done();
  if (!finished_.empty()) return now;
  return retries_.empty() ? never : retries_.begin()->first;
}

}  // namespace warren::publishing
