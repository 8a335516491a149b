#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "base/time.h"
#include "message/message_id.h"
#include "queue/terms.h"

namespace warren::session {

// Delivered messages whose tags and ids are both consecutive.
struct Held {
  std::uint64_t first_tag = 0;
  QueueId queue{};
  IdRange ids;
  std::optional<queue::ConsumerId> consumer;  // None for basic.get.
  Instant since;

  std::uint64_t last_tag() const { return first_tag + ids.count - 1; }
  bool is_followed_by(const Held& next) const {
    return next.first_tag == last_tag() + 1 && next.ids.first == ids.end() && next.queue == queue &&
           next.consumer == consumer;
  }
  // Splits off the first messages, and leaves at least one.
  Held take_front(std::uint64_t count);
};

// A channel's unacknowledged messages, as runs. Work at either end takes constant time, and
// elsewhere logarithmic time.
class Unacked {
 public:
  // By last tag, so that trimming a run's front leaves its key alone.
  using Runs = std::map<std::uint64_t, Held>;

  const Runs& runs() const { return runs_; }
  bool contains(std::uint64_t tag) const;

  void add(const Held& held);
  // Takes one message out, if it is here.
  std::optional<Held> take(std::uint64_t tag);
  // Takes out the oldest run, or as much of it as has tags up to `last_tag`.
  std::optional<Held> take_oldest(std::uint64_t last_tag = UINT64_MAX);

 private:
  Held take_front(Runs::iterator run, std::uint64_t count);

  Runs runs_;
};

}  // namespace warren::session
