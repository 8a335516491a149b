#include "admin/balance.h"

#include <cstddef>

namespace warren::admin {

std::map<QueueId, NodeId> even_out(const std::vector<Leadership>& queues) {
  std::map<NodeId, std::size_t> loads;
  for (const Leadership& queue : queues) ++loads[queue.primary];

  // Each move narrows a gap, so this ends. Wide gaps go first, which spares needless moves.
  std::map<QueueId, NodeId> moves;
  for (std::size_t gap = queues.size(); gap >= 2;) {
    bool has_moved = false;
    for (const Leadership& queue : queues) {
      const auto planned = moves.find(queue.queue);
      const NodeId from = planned != moves.end() ? planned->second : queue.primary;
      NodeId to = queue.primary;
      for (const NodeId heir : queue.heirs) to = loads[heir] < loads[to] ? heir : to;
      if (loads[from] < loads[to] + gap) continue;
      --loads[from];
      ++loads[to];
      moves[queue.queue] = to;
      if (to == queue.primary) moves.erase(queue.queue);
      has_moved = true;
    }
    if (!has_moved) gap = (gap + 1) / 2;
  }
  return moves;
}

}  // namespace warren::admin
