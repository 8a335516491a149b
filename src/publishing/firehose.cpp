#include "publishing/firehose.h"

#include <utility>

#include "publishing/outbox.h"
#include "publishing/scan.h"

namespace warren::publishing {
namespace {

constexpr std::string_view trace_exchange = "amq.rabbitmq.trace";

amqp::Value signed_int(std::int64_t number) {
  return amqp::Value::integer(amqp::FieldType::int32, number);
}

}  // namespace

amqp::Table properties_as_table(const amqp::Properties& properties) {
  amqp::Table table;
  const auto add_text = [&table](std::string_view name, std::optional<std::string_view> text) {
    if (text) table.append(name, *text);
  };
  add_text("content_type", properties.content_type);
  add_text("content_encoding", properties.content_encoding);
  if (properties.headers) {
    amqp::Table headers(*properties.headers);
    headers.erase("BCC");
    table.append("headers", headers);
  }
  if (properties.delivery_mode)
    table.append("delivery_mode", signed_int(*properties.delivery_mode));
  if (properties.priority) table.append("priority", signed_int(*properties.priority));
  add_text("correlation_id", properties.correlation_id);
  add_text("reply_to", properties.reply_to);
  add_text("expiration", properties.expiration);
  add_text("message_id", properties.message_id);
  if (properties.timestamp) table.append("timestamp", *properties.timestamp);
  add_text("type", properties.type);
  add_text("user_id", properties.user_id);
  add_text("app_id", properties.app_id);
  add_text("cluster_id", properties.cluster_id);
  return table;
}

Firehose::Firehose(queue::Gateway& gateway, std::string node_name, std::uint64_t open_bytes_max)
    : node_name_(std::move(node_name)),
      open_bytes_max_(open_bytes_max),
      outbox_(std::make_unique<Outbox>()),
      ledger_(std::make_shared<Ledger>(gateway, [this] {
        std::vector<Stretch> unreported;
        ledger_->collect(unreported);
      })) {}

Firehose::~Firehose() = default;

bool Firehose::is_traced(const definitions::Catalog& catalog, std::string_view vhost) {
  const definitions::VhostRecord* record = catalog.vhost(vhost);
  return record != nullptr && record->tracing;
}

void Firehose::on_publish(const definitions::Catalog& catalog, const Witness& witness,
                          const MessageView& message, std::span<const QueueId> queues) {
  std::vector<amqp::Value> names;
  for (const QueueId id : queues) names.emplace_back(catalog.queue(id)->record.name);
  trace(catalog, witness, message, std::string("publish.").append(message.exchange),
        {{"routed_queues", amqp::Value::array(names)}});
}

void Firehose::on_deliver(const definitions::Catalog& catalog, const Witness& witness,
                          const MessageView& message, QueueId queue, bool redelivered) {
  const definitions::Queue* source = catalog.queue(queue);
  if (source == nullptr) return;
  trace(catalog, witness, message, "deliver." + source->record.name,
        {{"redelivered", signed_int(redelivered ? 1 : 0)}});
}

void Firehose::trace(const definitions::Catalog& catalog, const Witness& witness,
                     const MessageView& message, std::string_view key, amqp::Table headers) {
  const definitions::Exchange* exchange = catalog.exchange(witness.vhost, trace_exchange);
  Scan scan;
  if (exchange == nullptr || message.exchange == trace_exchange ||
      ledger_->open_bytes() > open_bytes_max_ || !scan.read(message.properties)) {
    return;
  }
  std::vector<amqp::Value> keys{message.routing_key};
  keys.insert(keys.end(), scan.cc_keys().begin(), scan.cc_keys().end());
  headers.append("exchange_name", message.exchange);
  headers.append("routing_keys", amqp::Value::array(keys));
  headers.append("properties", properties_as_table(scan.properties()));
  headers.append("node", node_name_);
  headers.append("vhost", witness.vhost);
  headers.append("connection", witness.connection);
  headers.append("channel", signed_int(witness.channel));
  headers.append("user", witness.user);
  const std::string properties = amqp::Properties{.headers = headers.view()}.to_bytes();
  // The original's headers now lie two levels deeper, which may be too deep.
  if (!scan.read(properties)) return;

  const MessageView copy{trace_exchange, key.substr(0, UINT8_MAX), properties, message.body};
  definitions::Route route;
  catalog.route(*exchange, scan.envelope(copy.routing_key), route);
  outbox_->add(copy, scan.handling(), route.queues);
  ledger_->send(outbox_->pack(catalog), /*reported=*/false);
}

}  // namespace warren::publishing
