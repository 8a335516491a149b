#pragma once

#include <functional>

#include "admin/membership.h"
#include "admin/operations.h"
#include "config/settings.h"

namespace warren::publishing {
class Firehose;
}

namespace warren::management {

class Logins;

// The node, as the HTTP API sees it. Any thread may call it. Once the broker stops, tasks are
// dropped.
class Host {
 public:
  virtual ~Host() = default;

  virtual const config::Settings& settings() const = 0;
  // Use what these refer to only on the first shard.
  virtual admin::Broker broker() = 0;
  virtual Logins& logins() = 0;
  virtual publishing::Firehose& firehose() = 0;

  virtual void on_shard(std::function<void()> task) = 0;
  virtual void after(Duration delay, std::function<void()> task) = 0;  // On the first shard too.
  // On the HTTP thread: for work that needs nothing of the broker's, and would hold up messages.
  virtual void off_shard(std::function<void()> task) = 0;
  // `done` runs on the first shard.
  virtual void report(std::function<void(const admin::NodeReport&)> done) = 0;
};

}  // namespace warren::management
