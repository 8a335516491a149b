// The sample scripts that script.h declares.

#include "amqp/properties.h"
#include "amqp/table.h"
#include "fuzz/client.h"
#include "fuzz/script.h"

namespace warren::fuzz {
namespace {

using amqp::Table;

constexpr Where on_connection{.channel = 0};
constexpr Where other_client{.second_client = true};

template <class Method>
std::string say(const Method& method, Where where = {}) {
  const std::string frame = frame_of(method, 0);
  return step(Step::method, where,
              frame.substr(amqp::frame_head_bytes, frame.size() - amqp::frame_overhead_bytes));
}

std::string publish(std::string_view exchange, std::string_view key,
                    const amqp::Properties& properties = {}, Where where = {},
                    std::uint16_t body_bytes = 5) {
  Where hurried = where;
  hurried.hurried = true;
  const std::string size{static_cast<char>(body_bytes >> 8), static_cast<char>(body_bytes)};
  return say(amqp::BasicPublish{0, exchange, key, true}, hurried) +
         step(Step::content, where, size + properties.to_bytes());
}

std::string declare_queue(std::string_view name, const Table& arguments = {}) {
  return say(amqp::QueueDeclare{.queue = name, .durable = true, .arguments = arguments});
}

std::string consume(std::string_view queue, Where where = {}, const Table& arguments = {}) {
  return say(amqp::BasicConsume{.queue = queue, .consumer_tag = "c", .arguments = arguments},
             where);
}

std::string pause_for(Duration duration) {
  return step(Step::wait, {}, std::string(1, static_cast<char>(duration / wait_unit)));
}

std::string acknowledgements() {
  return declare_queue("q") + say(amqp::ConfirmSelect{}) + say(amqp::BasicQos{0, 2}) +
         publish("", "q", {.delivery_mode = 2}, other_client, 9000) + publish("", "q") +
         publish("", "q") + publish("", "nowhere") + consume("q") + say(amqp::BasicAck{1}) +
         say(amqp::BasicNack{3, true, true}) + say(amqp::BasicRecover{true}) +
         say(amqp::BasicCancel{"c"}) + say(amqp::BasicRecoverAsync{true}) +
         say(amqp::BasicGet{0, "q"}, other_client) + say(amqp::BasicAck{1}, other_client) +
         say(amqp::QueuePurge{0, "q"}, other_client) + say(amqp::QueueDelete{0, "q"}, other_client);
}

std::string transactions() {
  return declare_queue("q") + say(amqp::TxSelect{}) + publish("", "q") + say(amqp::TxRollback{}) +
         publish("", "q", {.delivery_mode = 2}) + say(amqp::TxCommit{}) +
         say(amqp::BasicGet{0, "q"}) + say(amqp::BasicAck{1}) + say(amqp::TxCommit{});
}

std::string housekeeping() {
  const Where second{.channel = 2};
  return say(amqp::ChannelOpen{}, second) + say(amqp::ChannelFlow{true}, second) +
         say(amqp::AccessRequest{"/data"}) + say(amqp::BasicQos{0, 1, true}) +
         say(amqp::QueueDeclare{.exclusive = true, .auto_delete = true}, second) +
         consume("", second) + step(Step::frame, on_connection, "\x08") +
         say(amqp::ChannelClose{}, second) +
         say(amqp::ConnectionUpdateSecret{{"secret"}, "why"}, on_connection) +
         say(amqp::ConnectionClose{}, on_connection);
}

std::string routing_by(std::string_view type, std::string_view key, const Table& arguments = {}) {
  const Table match{{"x-match", "any"}, {"n", 1}};
  const Table headers{{"n", 1},
                      {"x-delay", 20},
                      {"CC", amqp::Value::array({"a.b"})},
                      {"BCC", amqp::Value::array({"k"})}};
  return declare_queue("q") +
         say(amqp::ExchangeDeclare{.exchange = "x", .type = type, .arguments = arguments}) +
         say(amqp::QueueBind{0, "q", "x", key, false, match}) +
         say(amqp::ExchangeBind{0, "x", "amq.topic", "#"}) + consume("q", other_client) +
         publish("amq.topic", "a.b.c",
                 {.headers = headers, .message_id = "m", .user_id = "guest"}) +
         pause_for(50ms) + say(amqp::ExchangeUnbind{0, "x", "amq.topic", "#"}) +
         say(amqp::QueueUnbind{0, "q", "x", key, match}) + publish("x", "k") +
         say(amqp::ExchangeDelete{0, "x"});
}

std::string dead_lettering(Table arguments) {
  arguments.set("x-dead-letter-exchange", "");
  arguments.set("x-dead-letter-routing-key", "d");
  const Table back{
      {"x-message-ttl", 30}, {"x-dead-letter-exchange", ""}, {"x-dead-letter-routing-key", "q"}};
  return declare_queue("q", arguments) + declare_queue("d", back) + say(amqp::ConfirmSelect{}) +
         publish("", "q", {.delivery_mode = 2, .priority = 3}) +
         publish("", "q", {.expiration = "20"}) + publish("", "q") + say(amqp::BasicGet{0, "q"}) +
         say(amqp::BasicReject{1, true}) + say(amqp::BasicGet{0, "q"}) +
         say(amqp::BasicReject{2, false}) + pause_for(100ms) + consume("q", other_client);
}

std::string rival_consumers() {
  return declare_queue("q", {{"x-single-active-consumer", true}, {"x-consumer-timeout", 500}}) +
         consume("q", {}, {{"x-priority", 5}, {"x-cancel-on-ha-failover", true}}) +
         consume("q", other_client) + publish("", "q") + say(amqp::BasicCancel{"c"}) +
         publish("", "q") + say(amqp::QueueDelete{0, "q"});
}

std::string direct_reply() {
  constexpr std::string_view pseudo_queue = "amq.rabbitmq.reply-to";
  return declare_queue("q", {{"x-expires", 100}}) +
         say(amqp::BasicConsume{.queue = pseudo_queue, .no_ack = true}) +
         publish("", "q", {.correlation_id = "1", .reply_to = pseudo_queue}) +
         say(amqp::BasicGet{0, "q", true}, other_client) + pause_for(300ms);
}

}  // namespace

std::string backlog_script() {
  const std::string two = publish("", "q", {.delivery_mode = 2}, {.hurried = true}) +
                          publish("", "q", {.delivery_mode = 2, .priority = 1});
  return declare_queue("q", {{"x-max-priority", 1}}) + two + two + two +
         say(amqp::BasicGet{0, "q"}) + say(amqp::BasicGet{0, "q"}) + say(amqp::BasicAck{2});
}

Inputs sample_scripts() {
  return {
      acknowledgements(),
      transactions(),
      housekeeping(),
      routing_by("direct", "k", {{"alternate-exchange", "amq.fanout"}}),
      routing_by("fanout", ""),
      routing_by("topic", "*.b.#"),
      routing_by("headers", ""),
      routing_by("x-consistent-hash", "2", {{"hash-property", "message_id"}}),
      routing_by("x-consistent-hash", "1", {{"hash-header", "n"}}),
      routing_by("x-delayed-message", "k", {{"x-delayed-type", "direct"}}),
      dead_lettering({{"x-max-priority", 5}, {"x-max-length", 2}}),
      dead_lettering({{"x-max-length-bytes", 10}, {"x-overflow", "reject-publish-dlx"}}),
      dead_lettering({{"x-queue-type", "quorum"},
                      {"x-delivery-limit", 1},
                      {"x-overflow", "reject-publish"},
                      {"x-dead-letter-strategy", "at-least-once"}}),
      rival_consumers(),
      direct_reply(),
  };
}

Inputs sample_handshakes() {
  const Table credentials{{"LOGIN", "guest"}, {"PASSWORD", "guest"}};
  const Table properties{{"connection_name", "fuzz"}, {"capabilities", Table{}}};
  return {
      step(Step::bytes, {}, login()) + declare_queue("q"),
      step(Step::bytes, {}, amqp::protocol_header) +
          say(amqp::ConnectionStartOk{properties, "AMQPLAIN", {credentials.bytes()}, "en_US"},
              on_connection) +
          say(amqp::ConnectionTuneOk{4, 8192, 1}, on_connection) +
          say(amqp::ConnectionOpen{"/"}, on_connection) + say(amqp::ChannelOpen{}) +
          pause_for(1500ms),
  };
}

}  // namespace warren::fuzz
