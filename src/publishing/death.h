#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "amqp/table_view.h"
#include "message/batch.h"
#include "publishing/scan.h"
#include "queue/forwarder.h"

// A dead-lettered message's history, in the headers that RabbitMQ 3.13 writes.
namespace warren::publishing {

struct Death {
  std::string_view queue;
  queue::Departure reason = queue::Departure::rejected;
  std::uint64_t time_seconds = 0;
  bool replaces_keys = false;  // The queue has a dead-letter routing key, so CC and BCC go.
};

// The properties that `message`, which `scan` has read, is dead-lettered with.
std::string record_death(const MessageView& message, const Scan& scan, const Death& death);

// Whether a message with these headers has died in `queue` before, and no client has rejected it
// then or since: it would go round for ever.
bool is_cycle(amqp::TableView headers, std::string_view queue);

}  // namespace warren::publishing
