#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "base/time.h"

namespace warren::server {

// Hands work to the node's main thread.
class Inbox {
 public:
  // From any thread.
  void post(std::function<void()> task);
  // Waits until there is a task or the deadline has come, and runs those that there are.
  void run_tasks(Instant deadline);

 private:
  std::mutex mutex_;
  std::condition_variable posted_;
  std::vector<std::function<void()>> tasks_;
};

}  // namespace warren::server
