#include "session/topology.h"

#include <utility>

#include "definitions/errors.h"
#include "definitions/planner.h"
#include "definitions/request_access.h"
#include "publishing/router.h"
#include "session/channel.h"
#include "session/connection.h"

namespace warren::session {

using definitions::Access;
using definitions::ResourceKind;
using definitions::without_line_breaks;

namespace {

queue::Question removal_for(const amqp::QueueDelete& method) {
  if (method.if_unused && method.if_empty) return queue::Question::remove_if_unused_and_empty;
  if (method.if_unused) return queue::Question::remove_if_unused;
  return method.if_empty ? queue::Question::remove_if_empty : queue::Question::remove;
}

}  // namespace

const definitions::Catalog& Topology::catalog() const {
  return channel_.hub().catalog();
}

const std::string& Topology::vhost() const {
  return channel_.client().vhost;
}

Verdict Topology::check_queue(std::string_view name, Access access) const {
  return check_access(catalog(), channel_.client().user, vhost(), ResourceKind::queue, name,
                      access);
}

Verdict Topology::check_exchange(std::string_view name, Access access) const {
  return check_access(catalog(), channel_.client().user, vhost(), ResourceKind::exchange, name,
                      access);
}

Verdict Topology::check_readable(QueueId id) const {
  const definitions::Queue* queue = catalog().queue(id);
  return queue == nullptr ? Verdict() : check_queue(queue->record.name, Access::read);
}

Verdict Topology::expand(std::string_view& queue_name) const {
  if (queue_name.empty()) queue_name = last_queue_;
  if (queue_name.empty()) return definitions::not_found("no previously declared queue");
  return {};
}

Result<const definitions::Queue*, amqp::Error> Topology::readable_queue(
    std::string_view name) const {
  WARREN_TRY(expand(name));
  WARREN_TRY(check_queue(name, Access::read));
  const definitions::Queue* queue = catalog().queue(vhost(), name);
  if (queue == nullptr) return definitions::no_queue(vhost(), name);
  WARREN_TRY(check_owner(queue->record, channel_.client().owner));
  return queue;
}

template <class Ok>
Verdict Topology::submit(definitions::Request&& request, bool no_wait) {
  channel_.hub().registry.submit(std::move(request),
                                 channel_.await([this, no_wait](const Verdict& outcome) {
                                   if (outcome && !no_wait) channel_.send(Ok{});
                                   return outcome;
                                 }));
  return {};
}

Verdict Topology::on(const amqp::ExchangeDeclare& method) {
  std::string name = without_line_breaks(method.exchange);
  if (name.empty()) return definitions::default_exchange_refused();
  const bool exists = catalog().exchange(vhost(), name) != nullptr;
  if (method.passive) {
    if (!exists) return definitions::no_exchange(vhost(), name);
    if (!method.no_wait) channel_.send(amqp::ExchangeDeclareOk{});
    return {};
  }
  definitions::DeclareExchange request{.vhost = vhost(),
                                       .name = std::move(name),
                                       .type = std::string(method.type),
                                       .durable = method.durable,
                                       .auto_delete = method.auto_delete,
                                       .internal = method.internal,
                                       .arguments = amqp::Table(method.arguments)};
  WARREN_TRY(check_declare_access(catalog(), channel_.client().user, request));
  return submit<amqp::ExchangeDeclareOk>(std::move(request), method.no_wait);
}

Verdict Topology::on(const amqp::ExchangeDelete& method) {
  std::string name = without_line_breaks(method.exchange);
  if (name.empty()) return definitions::default_exchange_refused();
  WARREN_TRY(check_exchange(name, Access::configure));
  return submit<amqp::ExchangeDeleteOk>(
      definitions::DeleteExchange{vhost(), std::move(name), method.if_unused}, method.no_wait);
}

template <class Request, class Ok>
Verdict Topology::change_binding(ResourceKind kind, std::string_view destination,
                                 std::string_view source, std::string_view key,
                                 amqp::TableView arguments, bool no_wait) {
  const Client& client = channel_.client();
  definitions::BindingRecord binding{.vhost = vhost(),
                                     .source = without_line_breaks(source),
                                     .destination_kind = kind,
                                     .destination = without_line_breaks(destination),
                                     .routing_key = std::string(key),
                                     .arguments = amqp::Table(arguments)};
  WARREN_TRY(check_binding_access(catalog(), client.user, binding));
  return submit<Ok>(Request{std::move(binding), client.owner}, no_wait);
}

template <class Request, class Ok, class Method>
Verdict Topology::change_queue_binding(const Method& method, bool no_wait) {
  std::string_view queue = method.queue;
  WARREN_TRY(expand(queue));
  const bool key_is_name = method.queue.empty() && method.routing_key.empty();
  return change_binding<Request, Ok>(ResourceKind::queue, queue, method.exchange,
                                     key_is_name ? queue : method.routing_key, method.arguments,
                                     no_wait);
}

Verdict Topology::on(const amqp::ExchangeBind& method) {
  return change_binding<definitions::Bind, amqp::ExchangeBindOk>(
      ResourceKind::exchange, method.destination, method.source, method.routing_key,
      method.arguments, method.no_wait);
}

Verdict Topology::on(const amqp::ExchangeUnbind& method) {
  return change_binding<definitions::Unbind, amqp::ExchangeUnbindOk>(
      ResourceKind::exchange, method.destination, method.source, method.routing_key,
      method.arguments, method.no_wait);
}

Verdict Topology::on(const amqp::QueueBind& method) {
  return change_queue_binding<definitions::Bind, amqp::QueueBindOk>(method, method.no_wait);
}

Verdict Topology::on(const amqp::QueueUnbind& method) {
  return change_queue_binding<definitions::Unbind, amqp::QueueUnbindOk>(method, /*no_wait=*/false);
}

Verdict Topology::on(const amqp::QueueDeclare& method) {
  Declaring declaring{.request = {.vhost = vhost(),
                                  .name = without_line_breaks(method.queue),
                                  .durable = method.durable,
                                  .exclusive = method.exclusive,
                                  .auto_delete = method.auto_delete,
                                  .arguments = amqp::Table(method.arguments),
                                  .caller = channel_.client().owner},
                      .passive = method.passive,
                      .no_wait = method.no_wait};
  definitions::DeclareQueue& request = declaring.request;
  if (const auto manner = method.arguments.find(publishing::restore_argument);
      manner && method.passive) {
    WARREN_TRY(channel_.publishes().restore_into(request.name, *manner));
  }
  if (request.name.starts_with(publishing::reply_queue)) return declare_reply_queue(declaring);
  if (method.passive) return count(declaring);
  channel_.hub().count(metering::Churn::queue_declared);
  request.server_named = request.name.empty();
  if (request.server_named) request.name = channel_.hub().names.make("amq.gen-");
  return declare(declaring);
}

Verdict Topology::declare_reply_queue(const Declaring& declaring) {
  const std::string& name = declaring.request.name;
  if (name == publishing::reply_queue) return declared(declaring, 0, 1);
  channel_.hub().replies.probe(vhost(), name, channel_.await([this, declaring](bool is_open) {
    return is_open ? declared(declaring, 0, 1)
                   : Verdict(definitions::no_queue(vhost(), declaring.request.name));
  }));
  return {};
}

Verdict Topology::declare(const Declaring& declaring) {
  const definitions::DeclareQueue& request = declaring.request;
  WARREN_TRY(check_declare_access(catalog(), channel_.client().user, request));
  const bool is_new = catalog().queue(vhost(), request.name) == nullptr;
  const auto then = [this, declaring, is_new](const Verdict& outcome) -> Verdict {
    WARREN_TRY(outcome);
    const definitions::Queue* queue = catalog().queue(vhost(), declaring.request.name);
    if (queue != nullptr && queue->record.owner == channel_.client().owner) {
      channel_.connection().own(queue->record.id);
    }
    // Whoever made it, the queue was empty and unused at some moment during this declare.
    return is_new ? declared(declaring, 0, 0) : count(declaring);
  };
  channel_.hub().registry.submit(request, channel_.await(then));
  return {};
}

Verdict Topology::count(const Declaring& declaring) {
  const definitions::Queue* queue = catalog().queue(vhost(), declaring.request.name);
  if (queue == nullptr) return on_missing(declaring);
  WARREN_TRY(check_owner(queue->record, channel_.client().owner));
  const auto then = [this, declaring](const queue::Answer& answer) -> Verdict {
    if (answer.outcome == queue::Outcome::deleted) return on_missing(declaring);
    WARREN_TRY(check_reached(answer.outcome, vhost(), declaring.request.name));
    return declared(declaring, answer.ready, answer.consumers);
  };
  channel_.hub().gateway.ask(queue->record.id, queue::Question::touch, channel_.await(then));
  return {};
}

// A queue may expire, or lose its last consumer, in the middle of being declared again.
Verdict Topology::on_missing(Declaring declaring) {
  if (declaring.passive || !channel_.is_open() || --declaring.attempts_left == 0) {
    return definitions::no_queue(vhost(), declaring.request.name);
  }
  return declare(declaring);
}

Verdict Topology::declared(const Declaring& declaring, std::uint64_t ready,
                           std::uint64_t consumers) {
  last_queue_ = declaring.request.name;
  if (!declaring.no_wait) {
    channel_.send(amqp::QueueDeclareOk{last_queue_, wire_count(ready), wire_count(consumers)});
  }
  return {};
}

Verdict Topology::on(const amqp::QueuePurge& method) {
  const auto found = readable_queue(method.queue);
  if (!found) return found.error();
  const auto then = [this, name = (*found)->record.name,
                     no_wait = method.no_wait](const queue::Answer& answer) -> Verdict {
    WARREN_TRY(check_reached(answer.outcome, vhost(), name));
    if (!no_wait) channel_.send(amqp::QueuePurgeOk{wire_count(answer.ready)});
    return {};
  };
  channel_.hub().gateway.ask((*found)->record.id, queue::Question::purge, channel_.await(then));
  return {};
}

Verdict Topology::on(const amqp::QueueDelete& method) {
  std::string_view given = method.queue;
  WARREN_TRY(expand(given));
  const std::string name = without_line_breaks(given);
  WARREN_TRY(check_queue(name, Access::configure));
  const auto then = [this, name, no_wait = method.no_wait](const queue::Answer& answer) -> Verdict {
    if (answer.outcome == queue::Outcome::in_use) {
      return definitions::precondition_failed(describe_queue(vhost(), name) + " in use");
    }
    if (answer.outcome == queue::Outcome::undeletable) return registry::no_disc_node();
    if (answer.outcome == queue::Outcome::not_empty) {
      return definitions::precondition_failed(describe_queue(vhost(), name) + " not empty");
    }
    if (answer.outcome == queue::Outcome::down) return check_reached(answer.outcome, vhost(), name);
    if (!no_wait) channel_.send(amqp::QueueDeleteOk{wire_count(answer.ready)});
    return {};
  };
  const definitions::Queue* queue = catalog().queue(vhost(), name);
  if (queue == nullptr) return then({.outcome = queue::Outcome::deleted});
  WARREN_TRY(check_owner(queue->record, channel_.client().owner));
  channel_.hub().gateway.ask(queue->record.id, removal_for(method), channel_.await(then));
  return {};
}

}  // namespace warren::session
