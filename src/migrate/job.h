#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace warren::migrate {

struct QueueName {
  std::string vhost;
  std::string name;
  friend auto operator<=>(const QueueName&, const QueueName&) = default;
};

// What is known of one of the source's queues, and what has been done with it.
struct Job {
  // From the source's HTTP API, whose figures may be seconds old.
  bool is_auto_delete = false;
  bool has_single_active_consumer = false;
  std::optional<std::uint64_t> delivery_limit;
  std::uint64_t unacked = 0;
  std::uint64_t body_bytes = 0;
  std::uint64_t mean_body_bytes = 0;

  // From there too at first, and then from the queue itself. Empty if nobody could tell.
  std::optional<std::uint64_t> ready;
  std::uint64_t consumers = 0;
  bool has_answered = false;

  // At the target.
  std::optional<std::uint64_t> length_max;
  std::optional<std::uint64_t> body_bytes_max;
  std::uint64_t target_body_bytes = 0;
  bool has_message_ttl = false;
  bool expires = false;

  std::uint64_t moved = 0;
  std::string obstacle;  // Why its messages stay where they are. Empty if nothing is in the way.

  bool is_movable() const { return obstacle.empty() && ready > 0U; }
  void limit_deliveries(std::optional<std::uint64_t> limit) {
    if (limit) delivery_limit = std::min(*limit, delivery_limit.value_or(UINT64_MAX));
  }
};

using Jobs = std::map<QueueName, Job>;

}  // namespace warren::migrate
