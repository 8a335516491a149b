#include "replication/gate.h"

#include <vector>

namespace warren::replication {

bool Gate::has_reached(Horizon needed) const {
  return horizon_.view_index >= needed.view_index && horizon_.definitions >= needed.definitions;
}

void Gate::advance(Horizon horizon) {
  horizon_ = horizon;
  std::vector<std::function<void()>> released;
  for (auto entry = waiting_.begin(); entry != waiting_.end();) {
    if (!has_reached(entry->second.needed)) {
      ++entry;
      continue;
    }
    released.push_back(std::move(entry->second.handle));
    entry = waiting_.erase(entry);
  }
  for (const auto& handle : released) handle();
}

void Gate::pass(Conversation conversation, Horizon needed, bool log_is_known,
                std::function<void()> handle) {
  if (log_is_known) needed.definitions = {};
  waiting_.erase(conversation);
  if (has_reached(needed)) return handle();
  waiting_.emplace(conversation, Waiting{needed, std::move(handle)});
}

}  // namespace warren::replication
