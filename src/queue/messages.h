#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "message/id_set.h"
#include "queue/terms.h"
#include "replication/messages.h"

// What a gateway and a queue's primary say to each other. Each message is a QueueId, a Token and
// either a ToQueue (Protocol::to_queue) or a list of Replies (Protocol::from_queue).
namespace warren::queue {

using replication::Token;

// Numbers a gateway's requests. It only rises within a boot.
enum class Sequence : std::uint64_t {};

struct Credit {
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;
};

struct Publish {
  Sequence sequence{};
  Sequence oldest_unanswered{};  // The queue may forget what became of earlier ones.
  Publication publication;
};

struct Settle {
  Sequence sequence{};
  Settlement settlement{};
  std::vector<IdRange> ids;
};

struct Ask {
  Sequence sequence{};
  Question question{};
  std::uint32_t count_max = 1;  // These two are for `get`.
  bool no_ack = false;
};

struct Consume {
  ConsumerId consumer{};
  ConsumerTerms terms;
  bool has_received = false;  // So a single active consumer stays the active one after a failover.
};

// The total that the consumer may be sent, counted from its Consume or its last Pause.
struct Allow {
  ConsumerId consumer{};
  Credit total;
};

// The gateway hands back all that reaches this consumer until Paused. That keeps its order.
struct Pause {
  ConsumerId consumer{};
};

struct Cancel {
  ConsumerId consumer{};
};

using Request = std::variant<Publish, Settle, Ask, Consume, Allow, Pause, Cancel>;

// Opens a conversation with the whole truth about one gateway, and ends any earlier one. A failover
// and a broken link are both repaired this way. Unanswered requests are repeated after Attached.
struct Attach {
  replication::Horizon horizon;
  Epoch epoch{};
  Incarnation incarnation{};
  IdSet held;  // With the messages whose settlement is not yet committed.
  std::vector<Consume> consumers;
};

// Not about one queue: the sender has attached to every primary that this view appointed and for
// which it holds anything.
struct CaughtUp {
  std::uint64_t view_index = 0;
};

using ToQueue = std::variant<std::vector<Request>, Attach, CaughtUp>;

struct Attached {
  // What the gateway claimed, but the queue has given to another since its node was marked down.
  // Claimed again after a failover, it could be taken from its new holder.
  IdSet disowned;
};

// Replies may have been lost. The gateway is to attach again.
struct Detached {};

struct Published {
  Sequence sequence{};
  std::uint32_t accepted = 0;
};

struct Settled {
  Sequence through{};
};

struct Answered {
  Sequence sequence{};
  Answer answer;
  bool is_doomed = false;  // The queue has agreed to be deleted; the asker sees that through.
};

struct Started {
  ConsumerId consumer{};
  Outcome outcome{};
};

struct Delivered {
  ConsumerId consumer{};
  Delivery delivery;
};

struct Paused {
  ConsumerId consumer{};
};

struct Standby {
  ConsumerId consumer{};
  bool is_standing_by = false;
};

using Reply = std::variant<Delivered, Published, Settled, Answered, Started, Paused, Standby,
                           Attached, Detached>;

}  // namespace warren::queue
