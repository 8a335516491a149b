#include "runtime/worker_thread.h"

#include "runtime/named_thread.h"

namespace warren::runtime {

void WorkerThread::submit(std::function<void()> work, std::function<void()> done) {
  {
    const std::lock_guard lock(mutex_);
    if (stopped_) return;
    jobs_.push_back({std::move(work), std::move(done)});
  }
  if (!thread_.joinable()) thread_ = start_thread(name_, [this] { run(); });
  changed_.notify_one();
}

void WorkerThread::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
  jobs_.clear();
}

void WorkerThread::run() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return stopped_ || !jobs_.empty(); });
    if (stopped_) return;
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();

    job.work();
    job.work = nullptr;  // What it captured is released before `done` can run.
    if (job.done) completions_.put(std::move(job.done));
  }
}

}  // namespace warren::runtime
