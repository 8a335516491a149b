#pragma once

#include "admin/json.h"
#include "admin/membership.h"

namespace warren::admin {

// As listeners spell it.
std::string protocol_named(const std::string& name);
// The ports that are open now.
json::array listeners_of(const config::Settings& settings, const NodeReport& report);
// This node's, or the whole cluster's.
json::array alarms_of(const config::Settings& settings, const NodeReport& report, bool only_own);
// For people.
std::string alarm_text(const json::value& alarm);
// Adds the memory and disk figures to a node's status.
void add_resources(json::object& status, const Resources& resources);

// Answers a command of Topic::health that changes nothing.
Reply check_health(const Request& request, const config::Settings& settings,
                   const NodeReport& report);

}  // namespace warren::admin
