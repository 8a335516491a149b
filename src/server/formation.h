#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "config/settings.h"
#include "controller/controller.h"

namespace warren::server {

// Finds a blank node its cluster among the configured peers, on a thread of its own.
//
// It joins any peer that has a cluster. Otherwise the blank disc node with the lowest name founds
// one, at once if every peer has answered, and after a wait if some are not running.
class Formation {
 public:
  struct Outcome {
    std::optional<controller::Invitation> invitation;  // Without one, this node is the founder.
  };

  // The thread calls `wake` once there is an outcome.
  Formation(const config::Environment& environment, const config::Settings& settings,
            std::function<void()> wake);
  // Waits for the questions that are under way.
  ~Formation();

  std::optional<Outcome> outcome();
  // Why there is none yet.
  std::string obstacle();
  // At the last attempt a peer had one, but did not admit this node.
  bool has_seen_cluster() const { return has_seen_cluster_; }

 private:
  void run(const std::function<void()>& wake);
  Result<std::vector<config::NodeName>> discover() const;
  Result<Outcome> attempt(bool waits_for_absent);

  const config::Environment& environment_;
  const config::Settings& settings_;

  std::mutex mutex_;  // For the three members below.
  std::condition_variable cancelled_;
  bool is_cancelled_ = false;
  Result<Outcome> latest_ = Error{"it is asking its configured peers"};

  std::atomic<bool> has_seen_cluster_ = false;
  std::thread thread_;
};

}  // namespace warren::server
