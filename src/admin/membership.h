#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "admin/request.h"
#include "admin/safety.h"
#include "admin/vitals.h"
#include "config/settings.h"
#include "controller/controller.h"

// A node's account of itself and its cluster.
namespace warren::admin {

enum class Phase : std::uint8_t { stopped, starting, serving, paused, witnessing };

struct WebListener {
  std::string protocol;  // "http", "https/prometheus"
  runtime::ListenAddress address;
};

struct NodeReport {
  Phase phase = Phase::stopped;
  std::string explanation;  // Unless it serves: why not, and what to do.
  Duration uptime{};
  controller::ClusterStatus cluster;  // Of a stopped node, only the members.
  Resources resources;
  Overview overview;
  std::optional<StopRisks> risks;  // For cluster_status, while it serves.
  std::vector<std::string> set_aside;
  std::vector<WebListener> web_listeners;
};

// Why a node whose broker runs does not serve, and what to do; empty if there is no reason.
std::string explain(const std::string& node, Phase phase, const controller::ClusterStatus& cluster);

Reply status_reply(const config::Settings& settings, const NodeReport& report);
Reply cluster_status_reply(const config::Settings& settings, const NodeReport& report);

}  // namespace warren::admin
