#pragma once

#include <optional>

#include "admin/request.h"
#include "config/environment.h"

namespace warren::server {

// Carries a command out on the data folder of a node whose process is not running. Empty if it is
// not a command that works so, or this machine has no folder for that node.
std::optional<admin::Reply> carry_out_offline(config::Environment environment,
                                              admin::Request request);

}  // namespace warren::server
