#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "admin/membership.h"
#include "admin/operations.h"
#include "config/plugins.h"
#include "runtime/loop.h"

namespace warren::server {

// Has the main thread make the node's report, and pass it on there. Any thread may call it.
using AskReport = std::function<void(std::function<void(admin::NodeReport)>)>;

// The broker's two HTTP services, management and Prometheus. It belongs to the main thread, and is
// to be stopped before the loops and destroyed after them.
class Web {
 public:
  // Loads the certificates. No port is open yet.
  static Result<std::unique_ptr<Web>> create(const config::Settings& settings,
                                             runtime::Loop& first_shard, admin::Broker broker,
                                             AskReport ask_report);
  virtual ~Web() = default;

  // Opens and closes ports as the plugins call for.
  virtual Status follow(const config::PluginNames& plugins) = 0;
  virtual std::vector<admin::WebListener> listeners() const = 0;
  virtual void stop() = 0;
};

}  // namespace warren::server
