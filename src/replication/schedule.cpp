#include "replication/schedule.h"

#include <algorithm>

namespace warren::replication {

void Schedule::wake_at(LogId log, Instant when) {
  if (when == never) return;
  const auto [timer, is_new] = timers_.try_emplace(log, when);
  if (!is_new) {
    if (timer->second <= when) return;
    by_time_.erase({std::exchange(timer->second, when), log});
  }
  by_time_.emplace(when, log);
}

void Schedule::forget(LogId log) {
  if (const auto timer = timers_.extract(log)) by_time_.erase({timer.mapped(), log});
}

const std::vector<LogId>& Schedule::take_due(Instant now) {
  due_.clear();
  due_.swap(touched_);
  while (!by_time_.empty() && by_time_.begin()->first <= now) {
    due_.push_back(by_time_.begin()->second);
    forget(due_.back());
  }
  std::sort(due_.begin(), due_.end());
  due_.erase(std::unique(due_.begin(), due_.end()), due_.end());
  return due_;
}

Instant Schedule::next(Instant now) const {
  if (!touched_.empty()) return now;
  return by_time_.empty() ? never : by_time_.begin()->first;
}

}  // namespace warren::replication
