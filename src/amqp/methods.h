#pragma once

#include <cstdint>
#include <string_view>

#include "amqp/error.h"
#include "amqp/table_view.h"

// Every method of AMQP 0-9-1 and RabbitMQ's extensions. A struct's fields, in order, are its wire
// format (see method_codec.h): a string_view is a short string, and neighbouring bools share a
// byte. Fields view the frame that they were read from, or whatever the writer points them at.
namespace warren::amqp {

// The class's number and then the method's, as on the wire. Switch on it: `case BasicAck::id:`.
enum class MethodId : std::uint32_t {};
inline constexpr MethodId no_method{0};

constexpr MethodId method_id(std::uint16_t class_number, std::uint16_t method_number) {
  return MethodId{std::uint32_t{class_number} << 16 | method_number};
}
constexpr std::uint16_t class_number(MethodId id) {
  return static_cast<std::uint32_t>(id) >> 16;
}
constexpr std::uint16_t method_number(MethodId id) {
  return static_cast<std::uint32_t>(id) & 0xffff;
}

// "queue.declare_ok", as in RabbitMQ's error texts. Empty for an unknown method.
std::string_view name_of(MethodId id);

struct LongString {
  std::string_view text;
};

struct ConnectionStart {
  static constexpr MethodId id = method_id(10, 10);
  std::uint8_t version_major = 0;
  std::uint8_t version_minor = 9;
  TableView server_properties;
  LongString mechanisms;
  LongString locales;
};
struct ConnectionStartOk {
  static constexpr MethodId id = method_id(10, 11);
  TableView client_properties;
  std::string_view mechanism;
  LongString response;
  std::string_view locale;
};
struct ConnectionSecure {
  static constexpr MethodId id = method_id(10, 20);
  LongString challenge;
};
struct ConnectionSecureOk {
  static constexpr MethodId id = method_id(10, 21);
  LongString response;
};
struct ConnectionTune {
  static constexpr MethodId id = method_id(10, 30);
  std::uint16_t channel_max = 0;
  std::uint32_t frame_max = 0;
  std::uint16_t heartbeat = 0;
};
struct ConnectionTuneOk {
  static constexpr MethodId id = method_id(10, 31);
  std::uint16_t channel_max = 0;
  std::uint32_t frame_max = 0;
  std::uint16_t heartbeat = 0;
};
struct ConnectionOpen {
  static constexpr MethodId id = method_id(10, 40);
  std::string_view virtual_host;
  std::string_view reserved;
  bool reserved_bit = false;
};
struct ConnectionOpenOk {
  static constexpr MethodId id = method_id(10, 41);
  std::string_view reserved;
};
struct ConnectionClose {
  static constexpr MethodId id = method_id(10, 50);
  ReplyCode reply_code = ReplyCode::success;
  std::string_view reply_text;
  MethodId cause = no_method;
};
struct ConnectionCloseOk {
  static constexpr MethodId id = method_id(10, 51);
};
struct ConnectionBlocked {
  static constexpr MethodId id = method_id(10, 60);
  std::string_view reason;
};
struct ConnectionUnblocked {
  static constexpr MethodId id = method_id(10, 61);
};
struct ConnectionUpdateSecret {
  static constexpr MethodId id = method_id(10, 70);
  LongString new_secret;
  std::string_view reason;
};
struct ConnectionUpdateSecretOk {
  static constexpr MethodId id = method_id(10, 71);
};

struct ChannelOpen {
  static constexpr MethodId id = method_id(20, 10);
  std::string_view reserved;
};
struct ChannelOpenOk {
  static constexpr MethodId id = method_id(20, 11);
  LongString reserved;
};
struct ChannelFlow {
  static constexpr MethodId id = method_id(20, 20);
  bool active = false;
};
struct ChannelFlowOk {
  static constexpr MethodId id = method_id(20, 21);
  bool active = false;
};
struct ChannelClose {
  static constexpr MethodId id = method_id(20, 40);
  ReplyCode reply_code = ReplyCode::success;
  std::string_view reply_text;
  MethodId cause = no_method;
};
struct ChannelCloseOk {
  static constexpr MethodId id = method_id(20, 41);
};

// Dropped from 0-9-1, but old clients send it and RabbitMQ answers.
struct AccessRequest {
  static constexpr MethodId id = method_id(30, 10);
  std::string_view realm;
  bool exclusive = false;
  bool passive = false;
  bool active = false;
  bool write = false;
  bool read = false;
};
struct AccessRequestOk {
  static constexpr MethodId id = method_id(30, 11);
  std::uint16_t ticket = 1;
};

struct ExchangeDeclare {
  static constexpr MethodId id = method_id(40, 10);
  std::uint16_t reserved = 0;
  std::string_view exchange;
  std::string_view type;
  bool passive = false;
  bool durable = false;
  bool auto_delete = false;
  bool internal = false;
  bool no_wait = false;
  TableView arguments;
};
struct ExchangeDeclareOk {
  static constexpr MethodId id = method_id(40, 11);
};
struct ExchangeDelete {
  static constexpr MethodId id = method_id(40, 20);
  std::uint16_t reserved = 0;
  std::string_view exchange;
  bool if_unused = false;
  bool no_wait = false;
};
struct ExchangeDeleteOk {
  static constexpr MethodId id = method_id(40, 21);
};
struct ExchangeBind {
  static constexpr MethodId id = method_id(40, 30);
  std::uint16_t reserved = 0;
  std::string_view destination;
  std::string_view source;
  std::string_view routing_key;
  bool no_wait = false;
  TableView arguments;
};
struct ExchangeBindOk {
  static constexpr MethodId id = method_id(40, 31);
};
struct ExchangeUnbind {
  static constexpr MethodId id = method_id(40, 40);
  std::uint16_t reserved = 0;
  std::string_view destination;
  std::string_view source;
  std::string_view routing_key;
  bool no_wait = false;
  TableView arguments;
};
struct ExchangeUnbindOk {
  static constexpr MethodId id = method_id(40, 51);
};

struct QueueDeclare {
  static constexpr MethodId id = method_id(50, 10);
  std::uint16_t reserved = 0;
  std::string_view queue;
  bool passive = false;
  bool durable = false;
  bool exclusive = false;
  bool auto_delete = false;
  bool no_wait = false;
  TableView arguments;
};
struct QueueDeclareOk {
  static constexpr MethodId id = method_id(50, 11);
  std::string_view queue;
  std::uint32_t message_count = 0;
  std::uint32_t consumer_count = 0;
};
struct QueueBind {
  static constexpr MethodId id = method_id(50, 20);
  std::uint16_t reserved = 0;
  std::string_view queue;
  std::string_view exchange;
  std::string_view routing_key;
  bool no_wait = false;
  TableView arguments;
};
struct QueueBindOk {
  static constexpr MethodId id = method_id(50, 21);
};
struct QueuePurge {
  static constexpr MethodId id = method_id(50, 30);
  std::uint16_t reserved = 0;
  std::string_view queue;
  bool no_wait = false;
};
struct QueuePurgeOk {
  static constexpr MethodId id = method_id(50, 31);
  std::uint32_t message_count = 0;
};
struct QueueDelete {
  static constexpr MethodId id = method_id(50, 40);
  std::uint16_t reserved = 0;
  std::string_view queue;
  bool if_unused = false;
  bool if_empty = false;
  bool no_wait = false;
};
struct QueueDeleteOk {
  static constexpr MethodId id = method_id(50, 41);
  std::uint32_t message_count = 0;
};
struct QueueUnbind {
  static constexpr MethodId id = method_id(50, 50);
  std::uint16_t reserved = 0;
  std::string_view queue;
  std::string_view exchange;
  std::string_view routing_key;
  TableView arguments;
};
struct QueueUnbindOk {
  static constexpr MethodId id = method_id(50, 51);
};

struct BasicQos {
  static constexpr MethodId id = method_id(60, 10);
  std::uint32_t prefetch_size = 0;
  std::uint16_t prefetch_count = 0;
  bool global = false;
};
struct BasicQosOk {
  static constexpr MethodId id = method_id(60, 11);
};
struct BasicConsume {
  static constexpr MethodId id = method_id(60, 20);
  std::uint16_t reserved = 0;
  std::string_view queue;
  std::string_view consumer_tag;
  bool no_local = false;
  bool no_ack = false;
  bool exclusive = false;
  bool no_wait = false;
  TableView arguments;
};
struct BasicConsumeOk {
  static constexpr MethodId id = method_id(60, 21);
  std::string_view consumer_tag;
};
struct BasicCancel {
  static constexpr MethodId id = method_id(60, 30);
  std::string_view consumer_tag;
  bool no_wait = false;
};
struct BasicCancelOk {
  static constexpr MethodId id = method_id(60, 31);
  std::string_view consumer_tag;
};
struct BasicPublish {
  static constexpr MethodId id = method_id(60, 40);
  std::uint16_t reserved = 0;
  std::string_view exchange;
  std::string_view routing_key;
  bool mandatory = false;
  bool immediate = false;
};
struct BasicReturn {
  static constexpr MethodId id = method_id(60, 50);
  ReplyCode reply_code = ReplyCode::success;
  std::string_view reply_text;
  std::string_view exchange;
  std::string_view routing_key;
};
struct BasicDeliver {
  static constexpr MethodId id = method_id(60, 60);
  std::string_view consumer_tag;
  std::uint64_t delivery_tag = 0;
  bool redelivered = false;
  std::string_view exchange;
  std::string_view routing_key;
};
struct BasicGet {
  static constexpr MethodId id = method_id(60, 70);
  std::uint16_t reserved = 0;
  std::string_view queue;
  bool no_ack = false;
};
struct BasicGetOk {
  static constexpr MethodId id = method_id(60, 71);
  std::uint64_t delivery_tag = 0;
  bool redelivered = false;
  std::string_view exchange;
  std::string_view routing_key;
  std::uint32_t message_count = 0;
};
struct BasicGetEmpty {
  static constexpr MethodId id = method_id(60, 72);
  std::string_view reserved;
};
struct BasicAck {
  static constexpr MethodId id = method_id(60, 80);
  std::uint64_t delivery_tag = 0;
  bool multiple = false;
};
struct BasicReject {
  static constexpr MethodId id = method_id(60, 90);
  std::uint64_t delivery_tag = 0;
  bool requeue = false;
};
struct BasicRecoverAsync {
  static constexpr MethodId id = method_id(60, 100);
  bool requeue = false;
};
struct BasicRecover {
  static constexpr MethodId id = method_id(60, 110);
  bool requeue = false;
};
struct BasicRecoverOk {
  static constexpr MethodId id = method_id(60, 111);
};
struct BasicNack {
  static constexpr MethodId id = method_id(60, 120);
  std::uint64_t delivery_tag = 0;
  bool multiple = false;
  bool requeue = false;
};

struct ConfirmSelect {
  static constexpr MethodId id = method_id(85, 10);
  bool no_wait = false;
};
struct ConfirmSelectOk {
  static constexpr MethodId id = method_id(85, 11);
};

struct TxSelect {
  static constexpr MethodId id = method_id(90, 10);
};
struct TxSelectOk {
  static constexpr MethodId id = method_id(90, 11);
};
struct TxCommit {
  static constexpr MethodId id = method_id(90, 20);
};
struct TxCommitOk {
  static constexpr MethodId id = method_id(90, 21);
};
struct TxRollback {
  static constexpr MethodId id = method_id(90, 30);
};
struct TxRollbackOk {
  static constexpr MethodId id = method_id(90, 31);
};

}  // namespace warren::amqp
