#pragma once

#include <string>

#include "admin/request.h"
#include "admin/vitals.h"
#include "config/settings.h"

namespace warren::server {

// Compares the node's memory and free disk space with its watermarks, and logs each alarm.
class ResourceWatch {
 public:
  explicit ResourceWatch(const config::Settings& settings);

  // Measures again if it is time to.
  void refresh(Instant now);
  // The store has run out of space, which raises the alarm whatever is said to be free.
  void set_disk_full(bool is_full);
  Instant next() const { return next_; }
  const admin::Resources& resources() const { return resources_; }

  // set_vm_memory_high_watermark or set_disk_free_limit.
  admin::Reply set_watermark(const admin::Request& request);

 private:
  void measure();

  const std::string data_folder_;
  config::Watermarks watermarks_;
  admin::Resources resources_;
  Instant next_{};
  bool is_disk_full_ = false;
};

}  // namespace warren::server
