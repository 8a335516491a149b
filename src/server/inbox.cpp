#include "server/inbox.h"

#include <utility>

namespace warren::server {

void Inbox::post(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  posted_.notify_one();
}

void Inbox::run_tasks(Instant deadline) {
  std::unique_lock lock(mutex_);
  posted_.wait_until(lock, deadline, [this] { return !tasks_.empty(); });
  const auto tasks = std::exchange(tasks_, {});
  lock.unlock();
  for (const auto& task : tasks) task();
}

}  // namespace warren::server
