#include "queue/shard_gateway.h"

#include <algorithm>

namespace warren::queue {

Proxy& ShardGateway::touch(QueueId queue) {
  schedule_.touch(queue);
  return proxies_.try_emplace(queue, context_, queue).first->second;
}

void ShardGateway::touch_existing(QueueId queue) {
  if (proxies_.contains(queue)) schedule_.touch(queue);
}

void ShardGateway::publish(QueueId queue, Publication publication,
                           std::shared_ptr<PublishListener> listener, std::uint64_t token) {
  touch(queue).publish(std::move(publication), std::move(listener), token);
}

ConsumerId ShardGateway::consume(QueueId queue, ConsumerTerms terms, ConsumerListener& listener) {
  const ConsumerId consumer{raw(context_.next_sequence())};
  touch(queue).consume(consumer, terms, listener);
  return consumer;
}

void ShardGateway::allow(ConsumerId consumer, std::uint64_t messages, std::uint64_t bytes) {
  const auto found = context_.queue_of.find(consumer);
  if (found != context_.queue_of.end()) touch(found->second).allow(consumer, {messages, bytes});
}

void ShardGateway::cancel(ConsumerId consumer, std::function<void()> done) {
  const auto found = context_.queue_of.find(consumer);
  if (found == context_.queue_of.end()) {
    if (done) deferred_.push_back(std::move(done));
    return;
  }
  Proxy& proxy = touch(found->second);
  proxy.cancel(consumer);
  if (done)
    proxy.ask({.question = Question::count},
              [done = std::move(done)](const Answer& /*unused*/) { done(); });
}

void ShardGateway::settle(QueueId queue, IdRange ids, Settlement settlement) {
  touch(queue).settle(ids, settlement);
}

void ShardGateway::ask(QueueId queue, Question question, std::function<void(Answer)> done) {
  touch(queue).ask({.question = question}, std::move(done));
}

void ShardGateway::get(QueueId queue, std::uint32_t count_max, std::function<void(Answer)> done,
                       bool no_ack) {
  touch(queue).ask({.question = Question::get, .count_max = count_max, .no_ack = no_ack},
                   std::move(done));
}

bool ShardGateway::has_uncommitted() const {
  return std::any_of(proxies_.begin(), proxies_.end(),
                     [](const auto& entry) { return entry.second.has_uncommitted(); });
}

void ShardGateway::on_message(Decoder& decoder) {
  QueueId queue{};
  Token token{};
  std::vector<Reply> replies;
  decoder(queue, token, replies);
  const auto found = proxies_.find(queue);
  if (!decoder.ok() || found == proxies_.end()) return;
  schedule_.touch(queue);
  found->second.on_replies(token, replies);
}

void ShardGateway::on_view(const controller::ViewUpdate& update, bool members_changed) {
  for (const auto& [queue, placement] : update.placed) touch_existing(queue);
  for (const controller::Member& member : update.members) to_tell_.insert(member.id);
  if (!members_changed) return;

  // While this node was marked down, the queues let go of its consumers.
  const controller::Member* self = context_.view.member(context_.self.node);
  const bool has_returned =
      self != nullptr && std::exchange(up_since_, self->up_since) != self->up_since;
  for (auto& [queue, proxy] : proxies_) {
    if (has_returned) proxy.detach();
    schedule_.touch(queue);
  }
}

void ShardGateway::on_link_up(NodeId node) {
  to_tell_.insert(node);
  for (auto& [queue, proxy] : proxies_) {
    if (proxy.primary() != node) continue;
    proxy.detach();
    schedule_.touch(queue);
  }
}

bool ShardGateway::run() {
  const std::vector<std::function<void()>> deferred = std::exchange(deferred_, {});
  for (const auto& done : deferred) done();
  const std::vector<QueueId>& due = schedule_.take_due(context_.clock.now());
  const bool has_work = !deferred.empty() || !due.empty() || !to_tell_.empty();
  for (const QueueId queue : due) {
    const auto found = proxies_.find(queue);
    if (found != proxies_.end() && !found->second.flush()) proxies_.erase(found);
  }
  for (const NodeId node : to_tell_) {
    if (!context_.view.is_up(node)) continue;
    for (const io::Address shard : context_.view.shards_of(node)) {
      context_.postbox.send(shard, io::Protocol::to_queue, QueueId{}, Token{},
                            ToQueue{CaughtUp{context_.view.index()}});
    }
  }
  to_tell_.clear();
  return has_work;
}

}  // namespace warren::queue
