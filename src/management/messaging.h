#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "management/call.h"
#include "management/message_json.h"
#include "queue/terms.h"

// Publishing and getting as the call's user, in its {vhost}. Each refuses the call, or goes on once
// what it did is committed. All of it belongs to the first shard.
namespace warren::management {

void publish(const CallPointer& call, const std::string& exchange, const Draft& draft,
             std::function<void(bool routed)> then);

struct Taken {
  queue::Delivery delivery;
  std::uint64_t ready_after = 0;
};

// It stops short of `count` once it holds this much.
inline constexpr std::uint64_t taken_bytes_max = 64 << 20;

void take(const CallPointer& call, QueueId queue, std::uint64_t count, queue::Settlement settlement,
          std::function<void(std::vector<Taken>)> then);

}  // namespace warren::management
