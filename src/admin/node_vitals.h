#pragma once

#include "admin/json.h"
#include "admin/membership.h"

namespace warren::admin {

// This node's own part of its row in /api/nodes. It reads /proc, so keep it off the shards.
json::object vitals_of(const config::Settings& settings, const NodeReport& report);

}  // namespace warren::admin
