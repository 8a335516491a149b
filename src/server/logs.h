#pragma once

#include "admin/request.h"
#include "config/logging.h"

// The node's log, as its settings and its operator want it.
namespace warren::server {

Status open_logs(const config::LogSettings& settings);
// Logs its own outcome too.
Status reopen_logs(const config::LogSettings& settings);
// rotate_logs or set_log_level.
admin::Reply change_logs(const config::LogSettings& settings, const admin::Request& request);

}  // namespace warren::server
