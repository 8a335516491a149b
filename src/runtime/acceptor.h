#pragma once

#include <functional>

#include "runtime/event_loop.h"
#include "runtime/log_limiter.h"

namespace warren::runtime {

// How many eighths of the process's descriptors a port's callers leave to those who matter more.
// The last eighth is for the store's files and for links to peers.
enum class CallerRank : std::uint8_t { peers = 1, operators = 2, clients = 3 };

// Takes connections from a listening socket, until some thread shuts that socket down.
class Acceptor final : public LoopSocket {
 public:
  Acceptor(EventLoop& loop, Descriptor listening, std::function<void(Descriptor)> on_accepted,
           CallerRank rank = CallerRank::operators);

 private:
  void on_ready(Readiness readiness) override;
  void on_timer() override { await(Readiness::readable); }
  void back_off(int error);
  void report_refusal(std::uint64_t descriptors_max);

  std::function<void(Descriptor)> on_accepted_;
  CallerRank rank_;
  LogLimiter log_limiter_;
};

}  // namespace warren::runtime
