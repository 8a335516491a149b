#include <fmt/core.h>

#include "definitions/access.h"
#include "definitions/cascade.h"
#include "definitions/declaration.h"
#include "definitions/planning.h"

namespace warren::definitions {

namespace {

QueueRecord queue_asked_for(const DeclareQueue& request, QueueType default_type) {
  QueueRecord queue{
      .vhost = request.vhost,
      .name = without_line_breaks(request.name),
      .durable = request.durable && !request.exclusive,
      .auto_delete = request.auto_delete,
      .arguments = request.arguments,
  };
  if (request.exclusive) queue.owner = request.caller;
  if (default_type == QueueType::quorum && queue.durable && !queue.auto_delete &&
      !queue.arguments.contains("x-queue-type")) {
    queue.arguments.append("x-queue-type", "quorum");
  }
  if (queue.arguments.find_string("x-queue-type") == "quorum") queue.type = QueueType::quorum;
  return queue;
}

// The binding as the catalog would hold it.
Result<BindingRecord, amqp::Error> normalised(BindingRecord binding) {
  binding.source = without_line_breaks(binding.source);
  binding.destination = without_line_breaks(binding.destination);
  binding.arguments = binding.arguments.sorted();
  if (binding.source.empty() ||
      (binding.destination_kind == ResourceKind::exchange && binding.destination.empty())) {
    return default_exchange_refused();
  }
  return binding;
}

}  // namespace

QueueRecord Planner::placed(QueueRecord queue, NodeId declaring) const {
  queue.id = context_.new_queue_id(queue);
  queue.first_placement = context_.place(queue, catalog_.settings_for(queue), declaring);
  return queue;
}

Planner::Plan Planner::operator()(const DeclareExchange& request) const {
  const auto type = parse_exchange_type(request.type);
  if (!type) {
    // As the specification and RabbitMQ 3.10 have it, and pika's tests demand. 3.13 answers 406.
    return amqp::Error{amqp::ReplyCode::command_invalid, amqp::Closes::connection,
                       fmt::format("unknown exchange type '{}'", request.type)};
  }
  const ExchangeRecord exchange{
      .vhost = request.vhost,
      .name = without_line_breaks(request.name),
      .type = *type,
      .durable = request.durable,
      .auto_delete = request.auto_delete,
      .internal = request.internal,
      .arguments = request.arguments,
  };
  if (exchange.name.empty()) return default_exchange_refused();
  WARREN_TRY(check_vhost(exchange.vhost));
  if (const Exchange* current = catalog_.exchange(exchange.vhost, exchange.name)) {
    WARREN_TRY(check_same_exchange(exchange, current->record));
    return Edit{};
  }
  WARREN_TRY(check_new_exchange(exchange));

  Edit edit{.put = {exchange}};
  if (exchange.type == ExchangeType::delayed) {
    const QueueRecord waiting{.vhost = exchange.vhost,
                              .name = exchange.name,
                              .type = QueueType::delayed,
                              .durable = exchange.durable};
    edit.put.emplace_back(placed(waiting, NodeId{}));
  }
  return edit;
}

Planner::Plan Planner::operator()(const DeleteExchange& request) const {
  const std::string name = without_line_breaks(request.name);
  if (name.empty()) return default_exchange_refused();
  const std::string described = describe(ResourceKind::exchange, request.vhost, name);
  if (name.starts_with("amq.")) {
    return refused(fmt::format("deletion of system {} not allowed", described));
  }
  const Exchange* exchange = catalog_.exchange(request.vhost, name);
  if (exchange == nullptr) return Edit{};
  if (request.if_unused && catalog_.count_bindings_from(request.vhost, name) > 0) {
    return precondition_failed(described + " in use");
  }
  return Cascade::erasing(catalog_, *exchange);
}

Planner::Plan Planner::operator()(const DeclareQueue& request) const {
  WARREN_TRY(check_vhost(request.vhost));
  QueueRecord queue = queue_asked_for(request, catalog_.vhost(request.vhost)->default_queue_type);
  if (!request.server_named) WARREN_TRY(check_not_reserved(ResourceKind::queue, queue.name));
  if (const Queue* current = catalog_.queue(queue.vhost, queue.name)) {
    WARREN_TRY(check_same_queue(queue, current->record));
    return Edit{};
  }
  WARREN_TRY(check_new_queue(queue));
  const auto most = catalog_.limit(Limit::vhost_queues, queue.vhost);
  if (most && catalog_.count_queues(queue.vhost) >= *most) {
    return precondition_failed(
        fmt::format(R"(cannot declare queue "{}": queue limit in vhost "{}" ({}) is reached)",
                    queue.name, queue.vhost, *most));
  }
  return Edit{.put = {placed(std::move(queue), request.caller.node.node)}};
}

Planner::Plan Planner::operator()(const DeleteQueue& request) const {
  const Queue* queue = catalog_.queue(request.id);
  if (queue == nullptr) return Edit{};
  if (queue->record.type != QueueType::delayed) return Cascade::erasing(catalog_, *queue);
  // A delayed exchange cannot work without its queue, so they go together.
  const Exchange* exchange = catalog_.exchange(queue->record.vhost, queue->record.name);
  if (exchange == nullptr) return Edit{.erased = {queue->record}};
  return Cascade::erasing(catalog_, *exchange);
}

Result<bool, amqp::Error> Planner::check_destination(const BindingRecord& binding,
                                                     const Owner& caller) const {
  if (binding.destination_kind == ResourceKind::exchange) {
    const Exchange* exchange = catalog_.exchange(binding.vhost, binding.destination);
    if (exchange == nullptr) return no_exchange(binding.vhost, binding.destination);
    return exchange->record.durable;
  }
  const Queue* queue = catalog_.queue(binding.vhost, binding.destination);
  if (queue == nullptr) return no_queue(binding.vhost, binding.destination);
  WARREN_TRY(check_owner(queue->record, caller));
  return is_durable(queue->record);
}

Planner::Plan Planner::operator()(const Bind& request) const {
  auto binding = normalised(request.binding);
  WARREN_TRY(binding);
  const Exchange* source = catalog_.exchange(binding->vhost, binding->source);
  if (source == nullptr) return no_exchange(binding->vhost, binding->source);
  const auto destination_is_durable = check_destination(*binding, request.caller);
  WARREN_TRY(destination_is_durable);
  WARREN_TRY(check_binding(*binding, source->record));

  binding->durable = source->record.durable && *destination_is_durable;
  return putting(catalog_.binding(*binding), *binding);
}

Planner::Plan Planner::operator()(const Unbind& request) const {
  const auto wanted = normalised(request.binding);
  WARREN_TRY(wanted);
  const BindingRecord* binding = catalog_.binding(*wanted);
  if (binding == nullptr) return Edit{};
  if (binding->destination_kind == ResourceKind::queue) {
    const Queue* queue = catalog_.queue(binding->vhost, binding->destination);
    if (queue != nullptr) WARREN_TRY(check_owner(queue->record, request.caller));
  }
  return Cascade::erasing(catalog_, *binding);
}

}  // namespace warren::definitions
