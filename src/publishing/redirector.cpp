#include "publishing/redirector.h"

#include <algorithm>
#include <optional>

#include "amqp/table.h"
#include "publishing/death.h"
#include "publishing/stored_properties.h"

namespace warren::publishing {
namespace {

const definitions::Exchange* next_exchange(const definitions::Catalog& catalog,
                                           const definitions::Queue& source,
                                           queue::Departure reason) {
  const definitions::QueueRecord& record = source.record;
  if (reason == queue::Departure::delay_over) return catalog.exchange(record.vhost, record.name);
  const std::optional<std::string>& name = source.settings.dead_letter_exchange;
  return name ? catalog.exchange(record.vhost, *name) : nullptr;
}

bool same_but_for_body(const MessageView& left, const MessageView& right) {
  return left.properties == right.properties && left.routing_key == right.routing_key &&
         left.exchange == right.exchange;
}

}  // namespace

Redirector::Redirected Redirector::redirect(const definitions::Catalog& catalog,
                                            const definitions::Queue& source, const Batch& batch,
                                            queue::Departure reason, WallMillis now) {
  const definitions::Exchange* exchange = next_exchange(catalog, source, reason);
  if (exchange == nullptr) return {};
  Journey journey{catalog, source, *exchange, reason, now};
  std::optional<MessageView> previous;
  MessageView redirected;
  for (const MessageView& message : batch) {
    if (!previous || !same_but_for_body(message, *previous)) {
      // Its publisher's channel has passed these properties, so this refuses nothing.
      if (!before_.read(message.properties)) continue;
      redirected = reason == queue::Departure::delay_over ? release(journey, message)
                                                          : dead_letter(journey, message);
      previous = message;
    }
    redirected.body = message.body;
    outbox_.add(redirected, after_.handling(), route_.queues);
  }
  return {outbox_.pack(catalog), journey.dropped_cycle};
}

// Consumers learn that a message was delayed from a negative x-delay.
MessageView Redirector::release(const Journey& journey, MessageView message) {
  amqp::Properties properties = before_.properties();
  amqp::Table headers(properties.headers.value_or(amqp::TableView()));
  if (const auto delay_ms = before_.handling().delay_ms) {
    headers.set("x-delay",
                -static_cast<std::int64_t>(std::min<std::uint64_t>(*delay_ms, INT64_MAX)));
    properties.headers = headers.view();
  }
  message.properties = adopt(stored_form(properties));
  journey.catalog.route_released(journey.exchange, after_.envelope(message.routing_key), route_);
  return message;
}

MessageView Redirector::dead_letter(Journey& journey, MessageView message) {
  const std::optional<std::string>& new_key = journey.source.settings.dead_letter_routing_key;
  const Death death{.queue = journey.source.record.name,
                    .reason = journey.reason,
                    .time_seconds = static_cast<std::uint64_t>(journey.now / 1000),
                    .replaces_keys = new_key.has_value()};
  message.properties = adopt(record_death(message, before_, death));
  message.exchange = journey.exchange.record.name;
  if (new_key) message.routing_key = std::string_view(*new_key).substr(0, UINT8_MAX);

  const routing::Envelope envelope = after_.envelope(message.routing_key);
  journey.catalog.route(journey.exchange, envelope, route_);
  const std::size_t dropped = std::erase_if(route_.queues, [&](QueueId id) {
    const definitions::QueueRecord& target = journey.catalog.queue(id)->record;
    return target.type != definitions::QueueType::delayed &&
           is_cycle(envelope.headers, target.name);
  });
  journey.dropped_cycle = journey.dropped_cycle || dropped != 0;
  return message;
}

std::string_view Redirector::adopt(const std::string& properties) {
  const std::string_view kept = outbox_.keep(Bytes::copy_of(properties));
  const Verdict scanned = after_.read(kept);
  WARREN_CHECK(scanned);  // Rewriting nests no header deeper than it was.
  return kept;
}

}  // namespace warren::publishing
