#pragma once

#include <map>
#include <vector>

#include "base/ids.h"

namespace warren::admin {

struct Leadership {
  QueueId queue{};
  NodeId primary{};
  std::vector<NodeId> heirs;
};

// The new primary of each queue that is to move. Afterwards no queue could go to a node that leads
// two or more fewer than its own.
std::map<QueueId, NodeId> even_out(const std::vector<Leadership>& queues);

}  // namespace warren::admin
