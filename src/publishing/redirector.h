#pragma once

#include <cstdint>
#include <string>

#include "definitions/catalog.h"
#include "message/batch.h"
#include "publishing/outbox.h"
#include "publishing/scan.h"
#include "queue/forwarder.h"

namespace warren::publishing {

// Rewrites and routes the messages that leave a queue for an exchange.
class Redirector {
 public:
  struct Redirected {
    Shipment shipment;
    bool dropped_cycle = false;
  };

  // As in RabbitMQ, messages whose exchange is missing, or routes them nowhere, are dropped.
  Redirected redirect(const definitions::Catalog& catalog, const definitions::Queue& source,
                      const Batch& batch, queue::Departure reason, WallMillis now);

 private:
  struct Journey {
    const definitions::Catalog& catalog;
    const definitions::Queue& source;
    const definitions::Exchange& exchange;
    queue::Departure reason;
    WallMillis now;
    bool dropped_cycle = false;
  };

  // These set `route_` and `after_`, and return what `message` becomes.
  MessageView release(const Journey& journey, MessageView message);
  MessageView dead_letter(Journey& journey, MessageView message);
  std::string_view adopt(const std::string& properties);

  Outbox outbox_;
  Scan before_;
  Scan after_;
  definitions::Route route_;
};

}  // namespace warren::publishing
