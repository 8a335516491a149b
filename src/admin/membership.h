#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "admin/request.h"
#include "config/settings.h"
#include "controller/controller.h"

// A node's account of itself and its cluster, and how it asks to join another.
namespace warren::admin {

enum class Phase : std::uint8_t { stopped, starting, serving, paused };

struct NodeReport {
  Phase phase = Phase::stopped;
  std::string explanation;  // Unless it serves: why not, and what to do.
  Duration uptime{};
  controller::ClusterStatus cluster;  // Of a stopped node, only the members.
};

Reply status_reply(const config::Settings& settings, const NodeReport& report);
Reply cluster_status_reply(const config::Settings& settings, const NodeReport& report);

// Blocks. `member` answers by calling `admit` on its controller's loop.
Result<controller::Invitation, Refusal> ask_to_join(const config::Environment& environment,
                                                    const config::Settings& settings,
                                                    const config::NodeName& member);
void admit(controller::Controller& controller, const std::shared_ptr<Call>& call);

}  // namespace warren::admin
