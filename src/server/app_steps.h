#pragma once

#include <future>

#include "server/app.h"

namespace warren::server {

// Runs the step on all the loops at once. Empty unless each has finished in time.
template <class T>
std::optional<std::vector<T>> App::run_on(const std::vector<ShardIndex>& loops, Duration patience,
                                          Step<T> step) {
  std::vector<std::future<T>> futures;
  for (const ShardIndex index : loops) {
    const auto promise = std::make_shared<std::promise<T>>();
    futures.push_back(promise->get_future());
    loops_->loop(index).post(
        [=] { step(index, [promise](T result) { promise->set_value(std::move(result)); }); });
  }
  const Instant deadline = std::chrono::steady_clock::now() + patience;
  std::vector<T> results;
  for (std::future<T>& future : futures) {
    if (future.wait_until(deadline) != std::future_status::ready) return std::nullopt;
    try {
      results.push_back(future.get());
    } catch (const std::future_error&) {
      return std::nullopt;  // The step dropped `done`, as one does after a disk failure.
    }
  }
  return results;
}

}  // namespace warren::server
