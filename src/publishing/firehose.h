#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "amqp/properties.h"
#include "amqp/table.h"
#include "definitions/catalog.h"
#include "message/batch.h"
#include "publishing/ledger.h"

namespace warren::publishing {

class Outbox;

// By the names that RabbitMQ shows, and without the BCC header.
amqp::Table properties_as_table(const amqp::Properties& properties);

// Where a traced message was seen.
struct Witness {
  std::string_view vhost;
  std::string_view user;
  std::string_view connection;
  std::uint16_t channel = 0;
};

// Copies messages to amq.rabbitmq.trace. Callers use it while their vhost `is_traced`. It never
// slows a client: while over `open_bytes_max` of copies are uncommitted, it makes no more.
class Firehose {
 public:
  Firehose(queue::Gateway& gateway, std::string node_name, std::uint64_t open_bytes_max);
  ~Firehose();

  static bool is_traced(const definitions::Catalog& catalog, std::string_view vhost);

  void on_publish(const definitions::Catalog& catalog, const Witness& witness,
                  const MessageView& message, std::span<const QueueId> queues);
  void on_deliver(const definitions::Catalog& catalog, const Witness& witness,
                  const MessageView& message, QueueId queue, bool redelivered);

 private:
  void trace(const definitions::Catalog& catalog, const Witness& witness,
             const MessageView& message, std::string_view key, amqp::Table headers);

  std::string node_name_;
  std::uint64_t open_bytes_max_;
  std::unique_ptr<Outbox> outbox_;
  std::shared_ptr<Ledger> ledger_;
};

}  // namespace warren::publishing
