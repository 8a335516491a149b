#pragma once

#include <cstddef>
#include <set>
#include <utility>

#include "definitions/catalog.h"

namespace warren::session {

// Queues to come back to when a channel or connection ends. It sheds deleted ones as it grows, so a
// client that makes and drops queues for ever costs no more than those that exist.
class QueueSet {
 public:
  void add(QueueId queue, const definitions::Catalog& catalog) {
    if (!queues_.insert(queue).second || queues_.size() < shed_at_) return;
    shed(catalog);
    shed_at_ = 2 * queues_.size() + shed_at_min;
  }

  // Takes out those that still exist.
  std::set<QueueId> take(const definitions::Catalog& catalog) {
    shed(catalog);
    return std::exchange(queues_, {});
  }

 private:
  static constexpr std::size_t shed_at_min = 32;

  void shed(const definitions::Catalog& catalog) {
    std::erase_if(queues_, [&catalog](QueueId queue) { return catalog.queue(queue) == nullptr; });
  }

  std::set<QueueId> queues_;
  std::size_t shed_at_ = shed_at_min;
};

}  // namespace warren::session
