#include "publishing/death.h"

#include <algorithm>
#include <vector>

#include "amqp/table.h"
#include "publishing/stored_properties.h"

namespace warren::publishing {
namespace {

std::string_view reason_name(queue::Departure reason) {
  switch (reason) {
    case queue::Departure::rejected:
      return "rejected";
    case queue::Departure::maxlen:
      return "maxlen";
    case queue::Departure::delivery_limit:
      return "delivery_limit";
    case queue::Departure::expired:
    case queue::Departure::delay_over:
      break;
  }
  return "expired";
}

// The latest first. Clients republish this header, so it may hold anything.
amqp::ArrayView deaths_in(amqp::TableView headers) {
  return headers.find("x-death").value_or(amqp::ValueView()).as_array().value_or(amqp::ArrayView());
}

amqp::Table first_entry(const MessageView& message, const Scan& scan, const Death& death) {
  std::vector<amqp::Value> keys{message.routing_key};
  keys.insert(keys.end(), scan.cc_keys().begin(), scan.cc_keys().end());
  amqp::Table entry{{"count", 1},
                    {"reason", reason_name(death.reason)},
                    {"queue", death.queue},
                    {"time", amqp::Value::timestamp(death.time_seconds)},
                    {"exchange", message.exchange},
                    {"routing-keys", amqp::Value::array(keys)}};
  if (const auto& expiration = scan.properties().expiration) {
    entry.append("original-expiration", *expiration);
  }
  return entry;
}

amqp::Table counted_again(amqp::TableView earlier) {
  const std::int64_t count = earlier.find_integer("count").value_or(0);
  amqp::Table entry(earlier);
  entry.set("count", std::clamp<std::int64_t>(count, 0, INT64_MAX - 1) + 1);
  return entry;
}

// One entry per queue and reason, with this death's in front.
amqp::Value history_with(const MessageView& message, const Scan& scan, const Death& death,
                         amqp::ArrayView deaths) {
  std::vector<amqp::Value> entries(1);
  std::optional<amqp::TableView> earlier;
  for (const amqp::ValueView& item : deaths) {
    const std::optional<amqp::TableView> entry = item.as_table();
    if (!entry) continue;
    if (entry->find_string("queue") != death.queue ||
        entry->find_string("reason") != reason_name(death.reason)) {
      entries.emplace_back(item);
    } else if (!earlier) {
      earlier = entry;
    }
  }
  entries.front() = earlier ? counted_again(*earlier) : first_entry(message, scan, death);
  return amqp::Value::array(entries);
}

bool is_outdated(std::string_view key, bool is_first_death, const Death& death) {
  const auto is_part_of = [key](std::string_view prefix) {
    if (!key.starts_with(prefix)) return false;
    const std::string_view part = key.substr(prefix.size());
    return part == "exchange" || part == "queue" || part == "reason";
  };
  return key == "x-death" || is_part_of("x-last-death-") ||
         (is_first_death && is_part_of("x-first-death-")) ||
         (death.replaces_keys && (key == "CC" || key == "BCC"));
}

}  // namespace

std::string record_death(const MessageView& message, const Scan& scan, const Death& death) {
  amqp::Properties properties = scan.properties();
  const amqp::TableView old_headers = properties.headers.value_or(amqp::TableView());
  const amqp::ArrayView deaths = deaths_in(old_headers);
  // One pass, since each `set` would rebuild the table.
  amqp::Table headers;
  for (const amqp::FieldView& field : old_headers) {
    if (!is_outdated(field.key, deaths.empty(), death)) headers.append(field.key, field.value);
  }
  headers.append("x-death", history_with(message, scan, death, deaths));
  if (deaths.empty()) {
    headers.append("x-first-death-exchange", message.exchange);
    headers.append("x-first-death-queue", death.queue);
    headers.append("x-first-death-reason", reason_name(death.reason));
  }
  headers.append("x-last-death-exchange", message.exchange);
  headers.append("x-last-death-queue", death.queue);
  headers.append("x-last-death-reason", reason_name(death.reason));
  properties.headers = headers.view();
  properties.expiration.reset();
  return stored_form(properties);
}

bool is_cycle(amqp::TableView headers, std::string_view queue) {
  for (const amqp::ValueView& item : deaths_in(headers)) {
    const amqp::TableView entry = item.as_table().value_or(amqp::TableView());
    if (entry.find_string("reason") == "rejected") return false;
    if (entry.find_string("queue") == queue) return true;
  }
  return false;
}

}  // namespace warren::publishing
