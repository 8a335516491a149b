#pragma once

#include <string>

#include "admin/request.h"
#include "admin/vitals.h"
#include "config/settings.h"

namespace warren::server {

// The allocator does this by itself only on a thread that keeps allocating, and an alarm makes
// threads idle.
void return_threads_free_memory();

// Compares the node's memory and free disk space with its watermarks, and logs each alarm.
class ResourceWatch {
 public:
  explicit ResourceWatch(const config::Settings& settings);

  // Measures again if it is time to, and says whether it was.
  bool refresh(Instant now);
  // The memory alarm is raised or near, or the node has just come to rest after heavy work.
  bool should_return_memory() const {
    return resources_.memory_bytes > resources_.memory_bytes_max / 4 * 3 || is_resting_;
  }
  // The store has run out of space, which raises the alarm whatever is said to be free.
  void set_disk_full(bool is_full);
  Instant next() const { return next_; }
  const admin::Resources& resources() const { return resources_; }

  // set_vm_memory_high_watermark or set_disk_free_limit.
  admin::Reply set_watermark(const admin::Request& request);

 private:
  void measure();
  void watch_for_rest(Instant now);

  const std::string data_folder_;
  config::Watermarks watermarks_;
  admin::Resources resources_;
  Instant next_{};
  bool is_disk_full_ = false;
  Duration cpu_time_{};
  Instant rests_until_{};
  bool is_resting_ = false;
};

}  // namespace warren::server
