#pragma once

#include <functional>

#include "runtime/event_loop.h"
#include "runtime/log_limiter.h"

namespace warren::runtime {

// Takes connections from a listening socket, until some thread shuts that socket down.
class Acceptor final : public LoopSocket {
 public:
  Acceptor(EventLoop& loop, Descriptor listening, std::function<void(Descriptor)> on_accepted);

 private:
  void on_ready(Readiness readiness) override;
  void on_timer() override { await(Readiness::readable); }
  void back_off(int error);

  std::function<void(Descriptor)> on_accepted_;
  LogLimiter log_limiter_;
};

}  // namespace warren::runtime
