#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "base/time.h"

namespace warren::replication {

// Which logs need attention, so that a turn costs nothing for the idle ones.
class Schedule {
 public:
  void touch(LogId log) {
    if (touched_.empty() || touched_.back() != log) touched_.push_back(log);
  }
  // A log has one timer, and the earlier time wins.
  void wake_at(LogId log, Instant when);
  void forget(LogId log);

  // The logs that were touched or whose time has come, in order. Valid until the next call.
  const std::vector<LogId>& take_due(Instant now);
  Instant next(Instant now) const;

 private:
  std::vector<LogId> touched_;
  std::vector<LogId> due_;
  std::map<LogId, Instant> timers_;
  std::set<std::pair<Instant, LogId>> by_time_;
};

}  // namespace warren::replication
