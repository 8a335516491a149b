#include "queue/host.h"

namespace warren::queue {
namespace {

// A node that is up may still be unable to reach this one. What it holds is then delivered again.
constexpr Duration collecting_time_max = 2s;

}  // namespace

void Host::on_lead_started(replication::Primary& primary) {
  const QueueId id = primary.id();
  queues_.try_emplace(id, context_, primary);
  context_.schedule.touch(id);
  if (replication::is_first_epoch(primary.epoch())) {
    queues_.at(id).end_collecting();
  } else {
    collecting_.push(
        {id, primary.epoch(), context_.view.index(), context_.clock.now() + collecting_time_max});
  }
}

void Host::on_lead_ended(LogId log) {
  queues_.erase(log);
  context_.meters.on_lead_ended(log, context_.clock.wall_millis());
  context_.schedule.forget(log);
}

LedQueue* Host::touch(QueueId id) {
  const auto found = queues_.find(id);
  if (found == queues_.end()) return nullptr;
  context_.schedule.touch(id);
  return &found->second;
}

void Host::on_message(io::Address from, Decoder& decoder) {
  QueueId id{};
  Token token{};
  ToQueue message;
  decoder(id, token, message);
  if (!decoder.ok()) return;

  const replication::Gate::Conversation conversation{from, io::Protocol::to_queue, id};
  if (auto* requests = std::get_if<std::vector<Request>>(&message)) {
    if (LedQueue* led = touch(id)) led->wake().on_requests(from, token, *requests);
  } else if (const Attach* attach = std::get_if<Attach>(&message)) {
    const bool is_known = context_.registry.catalog().queue(id) != nullptr;
    context_.gate.pass(conversation, attach->horizon, is_known, [=, this, attach = *attach] {
      if (LedQueue* led = touch(id)) led->wake().on_attach(from, token, attach);
    });
  } else {
    // Through the gate as well, so that it does not overtake the attaches that it speaks for.
    const std::uint64_t index = std::get<CaughtUp>(message).view_index;
    context_.gate.pass(conversation, {index, {}}, true, [=, this] { caught_up_[from] = index; });
  }
}

void Host::on_settings_changed(QueueId id) {
  if (LedQueue* led = touch(id)) led->on_settings_changed();
}

void Host::tell_those_awake(const std::function<void(Queue&)>& tell) {
  for (auto& [id, led] : queues_) {
    if (led.awake() == nullptr) continue;
    tell(*led.awake());
    context_.schedule.touch(id);
  }
}

void Host::on_link_up(NodeId node) {
  tell_those_awake([node](Queue& queue) { queue.on_link_up(node); });
}

void Host::on_members_changed() {
  tell_those_awake(&Queue::on_members_changed);
}

void Host::prepare_to_stop() {
  context_.is_stopping = true;
  for (const auto& [id, queue] : queues_) context_.schedule.touch(id);
}

void Host::trust_until(Instant until) {
  context_.trusted_until = until;
  for (const QueueId id : std::exchange(context_.awaiting_trust, {})) context_.schedule.touch(id);
}

bool Host::has_heard_all(std::uint64_t view_index) const {
  for (const controller::Member& member : context_.view.members()) {
    // A node that has come up since either holds nothing or was given up on.
    if (member.presence != controller::Presence::up || member.up_since > view_index) continue;
    for (const io::Address shard : context_.view.shards_of(member.id)) {
      const auto heard = caught_up_.find(shard);
      if (heard == caught_up_.end() || heard->second < view_index) return false;
    }
  }
  return true;
}

bool Host::run() {
  const Instant now = context_.clock.now();
  while (!collecting_.empty() &&
         (now >= collecting_.front().deadline || has_heard_all(collecting_.front().view_index))) {
    const Collecting collected = collecting_.pop();
    LedQueue* led = touch(collected.queue);
    if (led != nullptr && led->primary().epoch() == collected.epoch) led->end_collecting();
  }
  const std::vector<QueueId>& due = context_.schedule.take_due(now);
  for (const QueueId id : due) {
    const auto found = queues_.find(id);
    Queue* queue = found != queues_.end() ? found->second.awake() : nullptr;
    if (queue != nullptr) context_.schedule.wake_at(id, queue->run());
  }
  return !due.empty();
}

Instant Host::next() const {
  return std::min(context_.schedule.next(context_.clock.now()),
                  collecting_.empty() ? never : collecting_.front().deadline);
}

}  // namespace warren::queue
