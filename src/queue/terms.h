#pragma once

#include <cstdint>
#include <optional>

#include "message/batch.h"

// The vocabulary that queues share with their clients.
namespace warren::queue {

enum class ConsumerId : std::uint64_t {};

// Messages for one queue that are alike in all that the queue looks at.
struct Publication {
  Batch batch;
  bool persistent = false;
  std::uint8_t priority = 0;
  // The messages' own time to live; for the queue behind a delayed exchange, their delay.
  std::optional<std::uint64_t> ttl_ms;
};

struct ConsumerTerms {
  bool exclusive = false;
  bool cancel_on_failover = false;
  std::int64_t priority = 0;
  bool no_ack = false;  // Only for the counters.
};

struct Delivery {
  Run run;
  bool redelivered = false;
  std::uint32_t times_returned = 0;  // Counted by quorum queues only, for x-delivery-count.
};

enum class Settlement : std::uint8_t {
  ack,
  reject,   // Dead-letter or drop.
  requeue,  // Back to its old place, marked redelivered.
  unsend,   // Back to its old place, unmarked: no client saw it.
};

// Whether the message leaves the queue.
constexpr bool is_final_settlement(Settlement settlement) {
  return settlement == Settlement::ack || settlement == Settlement::reject;
}

enum class Outcome : std::uint8_t {
  ok,
  deleted,
  down,    // No replica that may lead it is running.
  in_use,  // It has consumers, or an exclusive consumer is in the way.
  not_empty,
  undeletable,  // It is durable, and no disc node is running.
};

enum class Question : std::uint8_t {
  count,
  touch,  // Counts, and restarts the x-expires clock, as a declare does.
  get,
  purge,    // Answers with the number purged as `ready`.
  sync,     // Answers once earlier settlements are on disk too.
  weigh,    // Counts, and says how much memory the queue takes.
  measure,  // Weighs, and adds up the bodies too. That may mean reading the backlog from disk.
  // These answer with the counts before the deletion, once it has reached every serving node.
  remove,
  remove_if_unused,
  remove_if_empty,
  remove_if_unused_and_empty,
};

constexpr bool is_removal(Question question) {
  return question >= Question::remove;
}

struct Answer {
  Outcome outcome = Outcome::ok;
  std::uint64_t ready = 0;
  std::uint64_t unacked = 0;
  std::uint64_t consumers = 0;
  std::uint64_t uncopied = 0;          // What mirrors that are catching up still lack, added up.
  std::uint64_t ready_body_bytes = 0;  // These two are for `measure`.
  std::uint64_t unacked_body_bytes = 0;
  std::uint64_t memory_bytes = 0;
  std::optional<Delivery> delivery;  // For `get`. The asker must settle it.
};

}  // namespace warren::queue
