#include "session/consumers.h"

#include <fmt/core.h>

#include <utility>

#include "definitions/errors.h"
#include "publishing/router.h"
#include "session/channel.h"
#include "session/connection.h"

namespace warren::session {
namespace {

Result<queue::ConsumerTerms, amqp::Error> read_terms(const amqp::BasicConsume& method,
                                                     const definitions::QueueRecord& queue) {
  const auto invalid = [&queue](std::string_view argument, std::string_view why) {
    return definitions::precondition_failed(fmt::format(
        "invalid arg '{}' for {}{}", argument, describe_queue(queue.vhost, queue.name), why));
  };
  queue::ConsumerTerms terms{.exclusive = method.exclusive, .no_ack = method.no_ack};
  if (const auto value = method.arguments.find("x-priority")) {
    const std::optional<std::int64_t> priority = value->as_integer();
    if (!priority) {
      return invalid("x-priority",
                     fmt::format(": \"expected integer, got {}\"", amqp::name_of(value->type())));
    }
    terms.priority = *priority;
  }
  if (const auto value = method.arguments.find("x-cancel-on-ha-failover")) {
    const std::optional<bool> wanted = value->as_bool();
    if (!wanted) {
      return invalid("x-cancel-on-ha-failover",
                     fmt::format(": {{unacceptable_type,{}}}", amqp::name_of(value->type())));
    }
    terms.cancel_on_failover = *wanted;
  }
  if (method.arguments.contains("x-stream-offset")) {
    return invalid("x-stream-offset",
                   fmt::format(" of queue type rabbit_{}_queue", name_of(queue.type)));
  }
  return terms;
}

}  // namespace

Verdict Consumers::on(const amqp::BasicQos& method) {
  if (method.prefetch_size != 0) {
    return connection_error(amqp::ReplyCode::not_implemented,
                            fmt::format("prefetch_size!=0 ({})", method.prefetch_size));
  }
  // As in RabbitMQ, setting the prefetch for each consumer lifts the shared one.
  if (!method.global) own_prefetch_ = method.prefetch_count;
  set_shared_prefetch(method.global ? method.prefetch_count : 0);
  channel_.send(amqp::BasicQosOk{});
  return {};
}

void Consumers::set_shared_prefetch(std::uint16_t count) {
  if (std::exchange(shared_prefetch_, count) == count) return;
  awaiting_credit_.on_budget_freed();
  for (const auto& [id, consumer] : by_id_) consumer->want_more();
  channel_.wake();
}

Verdict Consumers::on(const amqp::BasicConsume& method) {
  const std::string_view tag = method.consumer_tag;
  const bool wants_replies = method.queue == publishing::reply_queue;
  if (by_tag_.contains(tag) || (!wants_replies && reply_consumer_ && reply_consumer_->tag == tag)) {
    return connection_error(amqp::ReplyCode::not_allowed,
                            fmt::format("attempt to reuse consumer tag '{}'", tag));
  }
  if (const auto most = channel_.hub().options.consumers_per_channel_max; by_id_.size() >= most) {
    return connection_error(amqp::ReplyCode::not_allowed,
                            fmt::format("reached maximum ({}) of consumers per channel", most));
  }
  std::string chosen = tag.empty() ? channel_.hub().names.make("amq.ctag-") : std::string(tag);
  return wants_replies ? consume_replies(method, std::move(chosen))
                       : consume_queue(method, std::move(chosen));
}

Verdict Consumers::consume_queue(const amqp::BasicConsume& method, std::string tag) {
  const auto found = channel_.topology().readable_queue(method.queue);
  if (!found) return found.error();
  const definitions::QueueRecord& queue = (*found)->record;
  const auto terms = read_terms(method, queue);
  if (!terms) return terms.error();
  Consumer::Settings settings{.tag = std::move(tag),
                              .queue = queue.id,
                              .queue_name = queue.name,
                              .no_ack = method.no_ack,
                              .no_wait = method.no_wait,
                              .prefetch = own_prefetch_,
                              .arguments = amqp::Table(method.arguments)};
  channel_.deliveries().note_source(queue.id);
  auto consumer = std::make_unique<Consumer>(channel_, std::move(settings), *terms);
  const queue::ConsumerId id = consumer->id();
  by_tag_.emplace(consumer->settings().tag, consumer.get());
  by_id_.emplace(id, std::move(consumer));
  channel_.connection().count_consumers(1);
  return {};
}

Verdict Consumers::consume_replies(const amqp::BasicConsume& method, std::string tag) {
  if (!method.no_ack) return definitions::precondition_failed("reply consumer cannot acknowledge");
  if (reply_consumer_) return definitions::precondition_failed("reply consumer already set");
  if (!method.no_wait) channel_.send(amqp::BasicConsumeOk{tag});
  const std::string address = channel_.hub().replies.open(
      channel_.client().vhost,
      [this, tag](const Batch& reply) { channel_.deliveries().deliver_reply(tag, reply); });
  channel_.publishes().set_reply_address(address);
  reply_consumer_ = {std::move(tag), address};
  return {};
}

Verdict Consumers::on(const amqp::BasicCancel& method) {
  const auto confirm = [this, tag = std::string(method.consumer_tag), no_wait = method.no_wait] {
    if (!no_wait) channel_.send(amqp::BasicCancelOk{tag});
    return Verdict();
  };
  const auto found = by_tag_.find(method.consumer_tag);
  if (found == by_tag_.end()) {
    if (reply_consumer_ && reply_consumer_->tag == method.consumer_tag) cancel_replies();
    return confirm();
  }
  found->second->cancel(channel_.await(confirm));
  destroy(*found->second);
  return {};
}

void Consumers::cancel_replies() {
  if (!reply_consumer_) return;
  channel_.hub().replies.close(reply_consumer_->address);
  channel_.publishes().set_reply_address({});
  reply_consumer_.reset();
}

void Consumers::destroy(const Consumer& consumer) {
  by_tag_.erase(consumer.settings().tag);
  by_id_.erase(consumer.id());
  channel_.connection().count_consumers(-1);
}

void Consumers::cancel_all() {
  cancel_replies();
  while (!by_id_.empty()) {
    Consumer& consumer = *by_id_.begin()->second;
    consumer.cancel(channel_.await([] { return Verdict(); }));
    destroy(consumer);
  }
}

Verdict Consumers::check_access() const {
  for (const auto& [id, consumer] : by_id_) {
    WARREN_TRY(channel_.topology().check_queue(consumer->settings().queue_name,
                                               definitions::Access::read));
  }
  return {};
}

std::uint64_t Consumers::shared_credit() const {
  if (shared_prefetch_ == 0) return UINT64_MAX;
  return shared_prefetch_ - std::min<std::uint64_t>(held_, shared_prefetch_);
}

void Consumers::await_credit(Consumer& consumer) {
  if (shared_prefetch_ == 0) return channel_.connection().await_room(consumer);
  awaiting_credit_.join(consumer);
  channel_.wake();
}

void Consumers::on_settled(queue::ConsumerId id, std::uint64_t count) {
  held_ -= count;
  if (const auto found = by_id_.find(id); found != by_id_.end()) found->second->on_settled(count);
  awaiting_credit_.on_budget_freed();
  if (!awaiting_credit_.empty()) channel_.wake();
}

Instant Consumers::advance(Instant now) {
  return awaiting_credit_.serve(now, shared_credit(), [this](Consumer& consumer) {
    channel_.connection().await_room(consumer);
    return consumer.usual_count();
  });
}

}  // namespace warren::session
