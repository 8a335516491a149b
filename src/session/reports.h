#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "amqp/table.h"
#include "base/time.h"
#include "definitions/records.h"
#include "io/stream.h"
#include "metering/reading.h"

// What a shard tells an operator about its clients.
namespace warren::session {

// Picks the open connections that match every field that is set.
struct Selection {
  std::optional<definitions::Owner> connection;
  std::optional<std::string> user;
  std::optional<std::string> vhost;
  std::optional<std::string> name;
  std::optional<QueueId> consuming_from;
};

// Of one channel, or of many connections.
struct ClientCounts {
  std::uint64_t connections = 0;
  std::uint64_t channels = 0;
  std::uint64_t publishers = 0;  // Channels that have published.
  std::uint64_t consumers = 0;
  std::uint64_t unacked = 0;
  std::uint64_t unconfirmed = 0;
  std::uint64_t uncommitted = 0;
  std::uint64_t acks_uncommitted = 0;

  ClientCounts& operator+=(const ClientCounts& other);
};

struct ConsumerReport {
  std::string queue;
  std::string tag;
  bool no_ack = false;
  std::uint16_t prefetch = 0;
  amqp::Table arguments;
  bool is_active = true;
  bool is_exclusive = false;
  bool is_of_single_active_queue = false;
};

struct ChannelReport {
  std::uint16_t number = 0;
  bool is_transactional = false;
  bool is_confirming = false;
  ClientCounts counts;
  std::uint16_t prefetch = 0;
  std::uint16_t global_prefetch = 0;
  std::vector<ConsumerReport> consumers;
  metering::Reading<metering::Traffic> traffic;
};

// RabbitMQ's words: an alarm makes a connection `blocking`, and `blocked` once it publishes. In
// `flow` it waits for its earlier publishes.
enum class Pace : std::uint8_t { running, flow, blocking, blocked };

struct ConnectionReport {
  definitions::Owner id;
  std::string name;
  io::Endpoints ends;
  std::string user;
  std::string vhost;
  std::string mechanism;
  amqp::Table properties;
  WallMillis connected_at{};
  Pace pace{};
  std::uint16_t heartbeat_seconds = 0;
  std::uint16_t channels_max = 0;
  std::uint64_t frame_bytes_max = 0;
  std::uint64_t unsent_bytes = 0;
  std::vector<ChannelReport> channels;
  metering::Reading<metering::Octets> octets;
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;
};

}  // namespace warren::session
