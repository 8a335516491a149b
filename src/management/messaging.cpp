#include "management/messaging.h"

#include <fmt/core.h>

#include <algorithm>

#include "management/queue_access.h"
#include "oversight/bulletins.h"
#include "publishing/firehose.h"
#include "publishing/outbox.h"
#include "publishing/router.h"
#include "shard/shard.h"

namespace warren::management {
namespace {

// Awaits the answer of each queue that one message went to.
class Confirmation final : public queue::PublishListener {
 public:
  Confirmation(CallPointer call, std::size_t queues, std::function<void(bool)> then)
      : call_(std::move(call)), unanswered_(queues), then_(std::move(then)) {}

  void on_published(std::uint64_t /*token*/, std::uint32_t accepted) override {
    is_refused_ |= accepted == 0;
    if (--unanswered_ > 0) return;
    if (!is_refused_) return then_(true);
    call_->refuse(bad_request("Unable to publish message: a queue is full or down"));
  }

 private:
  const CallPointer call_;
  std::size_t unanswered_;
  const std::function<void(bool)> then_;
  bool is_refused_ = false;
};

// Shows the firehose what an HTTP request does, if its vhost is traced.
void trace(const Call& call,
           const std::function<void(publishing::Firehose&, const publishing::Witness&)>& show) {
  const std::string vhost = call["vhost"];
  if (!publishing::Firehose::is_traced(call.catalog(), vhost)) return;
  show(call.host.firehose(), {vhost, call.user.name, "HTTP API"});
}

Checked<void> check_may_publish(const Call& call, const Draft& draft) {
  if (call.broker().shard.bulletins().blocking_alarms() != oversight::Alarms{}) {
    return unavailable("publishers are blocked by a memory or disk alarm");
  }
  const session::Options& options = call.host.settings().sessions;
  if (draft.body.size() > options.message_bytes_max) {
    return bad_request(fmt::format("message size {} is larger than configured max size {}",
                                   draft.body.size(), options.message_bytes_max));
  }
  // Properties cannot be split, so a consumer must be able to take them in one frame.
  constexpr std::size_t frame_overhead_bytes = 64;
  if (options.frame_bytes_max != 0 &&
      draft.properties.size() + frame_overhead_bytes > options.frame_bytes_max) {
    return bad_request(
        fmt::format("the properties do not fit in a frame of {} bytes", options.frame_bytes_max));
  }
  return {};
}

// Holds what it takes until the end, so that a requeued message does not come twice.
class Taking : public std::enable_shared_from_this<Taking> {
 public:
  Taking(CallPointer call, QueueId queue, std::uint64_t count, queue::Settlement settlement,
         std::function<void(std::vector<Taken>)> then)
      : call_(std::move(call)),
        queue_(queue),
        wanted_(count),
        settlement_(settlement),
        then_(std::move(then)) {}

  void go_on() {
    constexpr std::uint64_t count_at_once_max = 1000;
    if (wanted_ == 0 || held_bytes_ >= taken_bytes_max) return finish();
    call_->broker().gateway.get(
        queue_, static_cast<std::uint32_t>(std::min(wanted_, count_at_once_max)),
        [self = shared_from_this()](queue::Answer answer) { self->on_answer(std::move(answer)); });
  }

 private:
  void on_answer(queue::Answer answer) {
    if (taken_.empty() && answer.outcome != queue::Outcome::ok) {
      const bool is_gone = answer.outcome == queue::Outcome::deleted;
      return call_->refuse(is_gone ? not_found() : unavailable("the queue is down"));
    }
    if (!answer.delivery) return finish();
    constexpr std::uint64_t json_bytes_each = 1024;
    const Batch& batch = answer.delivery->run.batch;
    wanted_ -= batch.count;
    held_bytes_ += batch.bytes.size() + batch.count * json_bytes_each;
    trace(*call_, [&](publishing::Firehose& firehose, const publishing::Witness& witness) {
      for (const MessageView& message : batch) {
        firehose.on_deliver(call_->catalog(), witness, message, queue_,
                            answer.delivery->redelivered);
      }
    });
    taken_.push_back({std::move(*answer.delivery), answer.ready});
    go_on();
  }

  void finish() {
    queue::Gateway& gateway = call_->broker().gateway;
    // The client has been told to give up, so it would never see them.
    const bool is_late = std::chrono::steady_clock::now() >= give_up_at_;
    // The right may have been revoked while the queue was awaited.
    const auto still_readable = queue_to(definitions::Access::read, *call_);
    const bool is_refused = !still_readable && still_readable.error().status != not_found().status;
    for (const Taken& taken : taken_) {
      gateway.settle(queue_, taken.delivery.run.ids(),
                     is_late || is_refused ? queue::Settlement::unsend : settlement_);
    }
    if (is_refused) return call_->refuse(still_readable.error());
    if (is_late) return call_->refuse(unavailable("the queue did not answer in time"));
    gateway.ask(queue_, queue::Question::count,
                [self = shared_from_this()](const queue::Answer& /*committed*/) {
                  self->then_(std::move(self->taken_));
                });
  }

  const CallPointer call_;
  const QueueId queue_;
  std::uint64_t wanted_;
  const queue::Settlement settlement_;
  const std::function<void(std::vector<Taken>)> then_;
  const Instant give_up_at_ =
      std::chrono::steady_clock::now() + runtime::HttpLimits::answer_timeout / 2;
  std::vector<Taken> taken_;
  std::uint64_t held_bytes_ = 0;
};

}  // namespace

void publish(const CallPointer& call, const std::string& exchange, const Draft& draft,
             std::function<void(bool routed)> then) {
  if (const auto may = check_may_publish(*call, draft); !may) return call->refuse(may.error());
  const definitions::Catalog& catalog = call->catalog();
  MessageView message{exchange, draft.routing_key, draft.properties, draft.body};
  publishing::Router router(call->user.name, (*call)["vhost"]);
  router.use(catalog);
  if (const auto routed = router.route(message); !routed) {
    return call->refuse(problem_of(routed.error()));
  }
  publishing::Outbox outbox;
  const Bytes& rewritten = router.rewritten_properties();
  if (!rewritten.empty()) message.properties = outbox.keep(rewritten);
  trace(*call, [&](publishing::Firehose& firehose, const publishing::Witness& witness) {
    firehose.on_publish(catalog, witness, message, router.queues());
  });
  outbox.add(message, router.handling(), router.queues());
  publishing::Shipment shipment = outbox.pack(catalog);
  if (shipment.parts.empty()) return then(false);

  const auto listener =
      std::make_shared<Confirmation>(call, shipment.parts.size(), std::move(then));
  for (publishing::Shipment::Part& part : shipment.parts) {
    call->broker().gateway.publish(part.queue, std::move(part.publication), listener, 0);
  }
}

void take(const CallPointer& call, QueueId queue, std::uint64_t count, queue::Settlement settlement,
          std::function<void(std::vector<Taken>)> then) {
  std::make_shared<Taking>(call, queue, count, settlement, std::move(then))->go_on();
}

}  // namespace warren::management
