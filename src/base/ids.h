#pragma once

#include <cstdint>
#include <type_traits>

namespace warren {

// Random and never zero. A node that is reset or wiped takes a new one.
enum class NodeId : std::uint64_t {};
// Rises at every start of a node.
enum class Incarnation : std::uint64_t {};
// Rises each time a log gets a primary. The upper 32 bits are kept for the cluster's generation.
enum class Epoch : std::uint64_t {};
// Names a replicated log: the definitions, or a queue. Queues' ids are random and never reused.
enum class LogId : std::uint64_t {};
using QueueId = LogId;
inline constexpr LogId definitions_log{0};

// One of a node's event loops.
enum class ShardIndex : std::uint16_t {};
// The loop that runs the controller. It holds no logs or clients.
inline constexpr ShardIndex control_shard{0xffff};

template <class Id>
requires std::is_enum_v<Id>
constexpr auto raw(Id id) {
  return static_cast<std::underlying_type_t<Id>>(id);
}

template <class Id>
requires std::is_enum_v<Id>
constexpr Id successor(Id id) {
  return static_cast<Id>(raw(id) + 1);
}

constexpr ShardIndex shard_of(LogId log, std::uint16_t shard_count) {
  return static_cast<ShardIndex>(raw(log) % shard_count);
}

}  // namespace warren
