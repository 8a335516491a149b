#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "publishing/shipment.h"
#include "queue/gateway.h"

namespace warren::publishing {

// The fate of the next `count` messages. A message is accepted if none of its queues refused it.
struct Stretch {
  std::uint64_t count = 0;
  bool accepted = true;
  friend bool operator==(const Stretch&, const Stretch&) = default;
};

// Sends one publisher's shipments, and turns the queues' answers, which come in any order, into
// outcomes in the order of the messages. A shared_ptr must own it.
class Ledger final : public queue::PublishListener, public std::enable_shared_from_this<Ledger> {
 public:
  // `on_progress` says that `collect` has something to do. It may run inside `send`.
  Ledger(queue::Gateway& gateway, std::function<void()> on_progress);

  // Unless `reported`, the shipment's messages appear in no stretch.
  void send(Shipment shipment, bool reported);
  // Forgets the oldest shipments that have all their answers, and appends their outcomes.
  void collect(std::vector<Stretch>& outcomes);

  bool empty() const { return entries_.empty(); }
  // The cost of the shipments that have not been collected.
  std::uint64_t open_bytes() const { return open_bytes_; }

  void on_published(std::uint64_t token, std::uint32_t accepted) override;

 private:
  struct Entry {
    Shipment shipment;  // Without its batches.
    std::uint64_t cost_bytes = 0;
    std::size_t unanswered = 0;
    bool reported = false;
    std::vector<Span> refused;
  };

  static void report(Entry& entry, std::vector<Stretch>& outcomes);

  queue::Gateway& gateway_;
  std::function<void()> on_progress_;
  std::deque<Entry> entries_;
  std::uint32_t first_number_ = 0;  // Of the oldest entry. It wraps.
  std::uint64_t open_bytes_ = 0;
};

}  // namespace warren::publishing
