#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "amqp/table.h"
#include "base/ids.h"
#include "controller/view.h"
#include "definitions/password.h"

// A cluster's definitions as they are replicated and stored. The order of fields, alternatives and
// enumerators is the stored format.
namespace warren::definitions {

enum class ExchangeType : std::uint8_t { direct, fanout, topic, headers, consistent_hash, delayed };
// A `delayed` queue holds an x-delayed-message exchange's waiting messages. It has that exchange's
// name, but no lookup by name finds it.
enum class QueueType : std::uint8_t { classic, quorum, delayed };
enum class ResourceKind : std::uint8_t { queue, exchange };
enum class Access : std::uint8_t { configure, write, read };
enum class ApplyTo : std::uint8_t {
  all,
  exchanges,
  queues,
  classic_queues,
  quorum_queues,
  streams,
};

// As clients spell them: "x-consistent-hash", "quorum", "queue", "classic_queues".
std::string_view name_of(ExchangeType type);
std::string_view name_of(QueueType type);
std::string_view name_of(ResourceKind kind);
std::string_view name_of(Access access);
std::string_view name_of(ApplyTo apply_to);
std::optional<ExchangeType> parse_exchange_type(std::string_view name);
std::optional<ApplyTo> parse_apply_to(std::string_view name);

struct VhostRecord {
  std::string name;
  bool tracing = false;
  std::string description;
  std::vector<std::string> tags;
  QueueType default_queue_type = QueueType::classic;
  friend bool operator==(const VhostRecord&, const VhostRecord&) = default;
};

struct UserRecord {
  std::string name;
  PasswordHash password;
  std::vector<std::string> tags;
  friend bool operator==(const UserRecord&, const UserRecord&) = default;
};

struct PermissionRecord {
  std::string user;
  std::string vhost;
  std::string configure;
  std::string write;
  std::string read;
  friend bool operator==(const PermissionRecord&, const PermissionRecord&) = default;
};

struct TopicPermissionRecord {
  std::string user;
  std::string vhost;
  std::string exchange;
  std::string write;
  std::string read;
  friend bool operator==(const TopicPermissionRecord&, const TopicPermissionRecord&) = default;
};

struct PolicyRecord {
  std::string vhost;
  std::string name;
  bool is_operator = false;
  std::string pattern;
  ApplyTo apply_to = ApplyTo::all;
  std::int64_t priority = 0;
  amqp::Table definition;
  friend bool operator==(const PolicyRecord&, const PolicyRecord&) = default;
};

struct ExchangeRecord {
  std::string vhost;
  std::string name;
  ExchangeType type = ExchangeType::direct;
  bool durable = false;
  bool auto_delete = false;
  bool internal = false;
  amqp::Table arguments;
  friend bool operator==(const ExchangeRecord&, const ExchangeRecord&) = default;
};

// How an exchange matches bindings: for a delayed one, by its x-delayed-type. Empty if that
// argument is missing or unknown.
std::optional<ExchangeType> matching_type(const ExchangeRecord& exchange);

// A client's connection.
struct Owner {
  controller::Replica node;
  std::uint64_t connection = 0;
  friend auto operator<=>(const Owner&, const Owner&) = default;
};

struct QueueRecord {
  QueueId id{};
  std::string vhost;
  std::string name;
  QueueType type = QueueType::classic;
  bool durable = false;  // The planner clears it for an exclusive queue.
  bool auto_delete = false;
  amqp::Table arguments;
  std::optional<Owner> owner;  // Set if the queue is exclusive.
  controller::Placement first_placement;
  friend bool operator==(const QueueRecord&, const QueueRecord&) = default;
};

struct BindingRecord {
  std::string vhost;
  std::string source;
  ResourceKind destination_kind = ResourceKind::queue;
  std::string destination;
  std::string routing_key;
  amqp::Table arguments;  // The planner sorts them by name.
  bool durable = false;   // The planner sets it if both ends are durable.
  friend bool operator==(const BindingRecord&, const BindingRecord&) = default;
};

enum class Limit : std::uint8_t {
  vhost_connections,
  vhost_queues,
  user_connections,
  user_channels
};

constexpr bool is_of_vhost(Limit limit) {
  return limit == Limit::vhost_connections || limit == Limit::vhost_queues;
}

struct LimitRecord {
  Limit limit{};
  std::string holder;  // The vhost or the user.
  std::uint64_t most = 0;
  friend bool operator==(const LimitRecord&, const LimitRecord&) = default;
};

inline constexpr std::string_view cluster_name_parameter = "cluster_name";

struct GlobalParameterRecord {
  std::string name;
  bool is_text = false;  // Otherwise the value is JSON.
  std::string value;
  friend bool operator==(const GlobalParameterRecord&, const GlobalParameterRecord&) = default;
};

using Record =
    std::variant<VhostRecord, UserRecord, PermissionRecord, TopicPermissionRecord, PolicyRecord,
                 ExchangeRecord, QueueRecord, BindingRecord, LimitRecord, GlobalParameterRecord>;

// Binary, and equal for two records exactly when one would replace the other.
std::string key_of(const Record& record);
// Whether it outlives a restart of the cluster. An exclusive queue never does.
bool is_durable(const Record& record);
bool is_durable(const QueueRecord& queue);

// One atomic step. Erasures come first; the order within each list does not matter.
struct Edit {
  std::vector<Record> erased;
  std::vector<Record> put;
  bool empty() const { return erased.empty() && put.empty(); }
  friend bool operator==(const Edit&, const Edit&) = default;
};

}  // namespace warren::definitions
