#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "admin/membership.h"
#include "config/run_folder.h"
#include "config/settings.h"
#include "server/app.h"
#include "server/inbox.h"
#include "server/node_folder.h"

namespace warren::server {

// One node's process: its peer port, which lasts as long as it does, and its app, which comes and
// goes. Everything but `request_stop` belongs to the main thread.
class Node {
 public:
  // `on_booted` hears once that the node serves, or else what it waits for.
  Node(config::Environment environment, config::Settings settings,
       std::function<void(const std::string&)> on_booted);

  // Returns when the node has been told to stop, or has failed.
  Status run();
  void request_stop();

 private:
  using CallPointer = std::shared_ptr<admin::Call>;
  struct Waiter {
    Instant deadline;
    CallPointer call;
  };
  struct HandedOver {
    Instant deadline;
    std::weak_ptr<admin::Call> call;
  };

  Status open();
  Status start_app();
  Status stop_app();
  void follow_app();
  void explain_wait();
  Instant expire_calls();

  void on_request(const std::string& text, runtime::AdminReply reply);
  void handle(const CallPointer& call);
  admin::Reply join_cluster(const admin::Request& request);
  void answer_waiters(const admin::Reply& reply);
  admin::NodeReport report();
  admin::Refusal not_serving();

  const config::Environment environment_;
  const config::Settings settings_;
  std::function<void(const std::string&)> on_booted_;
  const Instant born_ = std::chrono::steady_clock::now();

  Inbox inbox_;
  std::unique_ptr<runtime::PeerPort> peer_port_;
  std::optional<config::RunEntry> run_entry_;
  std::optional<NodeFolder> folder_;
  std::unique_ptr<App> app_;

  std::optional<Status> ending_;
  std::vector<CallPointer> stoppers_;    // Answered when the node has stopped.
  std::vector<Waiter> waiters_;          // Answered when it serves.
  std::vector<HandedOver> handed_over_;  // To the app.
  bool started_by_command_ = false;
  std::optional<std::uint64_t> messages_at_stop_;
  Instant explain_at_ = never;
  std::string last_explanation_;
};

}  // namespace warren::server
