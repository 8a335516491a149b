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
#include "server/formation.h"
#include "server/inbox.h"
#include "server/node_folder.h"
#include "server/resource_watch.h"
#include "server/stopped_node.h"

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
  bool is_started() const { return app_ || formation_; }
  Status start_app();
  Status open_app();
  Status stop_app();
  // The broker cannot go on. Nor does the process, unless it `stays` for an operator's commands.
  void abandon_app(const Error& error, bool stays);
  void follow_app();
  void explain_wait();
  Instant expire_calls();

  void on_request(const std::string& text, runtime::AdminReply reply);
  void handle(const CallPointer& call);
  void hand_over(const CallPointer& call, Instant deadline);
  void answer_waiters(const admin::Reply& reply);
  admin::NodeReport report();
  admin::Refusal not_serving();

  // node_membership.cpp
  void follow_formation();
  void yield(const controller::Notice& notice);
  admin::Reply change_stopped_node(const admin::Request& request);
  void force(const CallPointer& call, Instant deadline);
  admin::Consent check_may_force();
  admin::Consent found_by_force(const admin::Request& request);

  const config::Environment environment_;
  const config::Settings settings_;
  std::function<void(const std::string&)> on_booted_;
  const Instant born_ = std::chrono::steady_clock::now();

  Inbox inbox_;
  ResourceWatch resource_watch_{settings_};
  std::unique_ptr<runtime::PeerPort> peer_port_;
  std::optional<config::RunEntry> run_entry_;
  std::optional<NodeFolder> folder_;
  std::optional<Formation> formation_;  // Comes before the app.
  std::unique_ptr<App> app_;
  std::uint64_t apps_opened_ = 0;

  std::optional<Status> ending_;
  std::vector<CallPointer> stoppers_;    // Answered when the node has stopped.
  std::vector<Waiter> waiters_;          // Answered when it serves.
  std::vector<HandedOver> handed_over_;  // To the app.
  bool started_by_command_ = false;
  std::optional<Holdings> holdings_;
  std::string stopped_because_;
  Instant look_at_app_at_ = never;
  Instant explain_at_ = never;
  std::string last_explanation_;
};

}  // namespace warren::server
