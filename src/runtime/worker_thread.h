#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <thread>

#include "io/disk.h"
#include "runtime/mailbox.h"

namespace warren::runtime {

// Belongs to the loop that owns `completions`. The thread starts with the first job.
class WorkerThread final : public io::Worker {
 public:
  WorkerThread(std::string name, Mailbox& completions)
      : name_(std::move(name)), completions_(completions) {}
  ~WorkerThread() override { stop(); }

  void submit(std::function<void()> work, std::function<void()> done) override;
  // Waits for the job that is running. Drops the others, and any that come later.
  void stop();

 private:
  struct Job {
    std::function<void()> work;
    std::function<void()> done;
  };

  void run();

  const std::string name_;
  Mailbox& completions_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace warren::runtime
