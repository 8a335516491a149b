#include "server/logs.h"

namespace warren::server {
namespace {

void set_log_levels(const config::LogSettings& settings, log::Level console, log::Level file) {
  log::set_level(log::Output::console, settings.uses_console ? console : log::Level::error);
  log::set_level(log::Output::file, file);
}

bool has_log_file(const config::LogSettings& settings) {
  return !settings.path.value_or("").empty();
}

}  // namespace

Status open_logs(const config::LogSettings& settings) {
  log::set_format(log::Output::console, settings.console.format);
  log::set_format(log::Output::file, settings.file.format);
  set_log_levels(settings, settings.console.level.value_or(settings.default_level),
                 settings.file.level.value_or(settings.default_level));
  return log::add_file(settings.path.value_or(""));
}

Status reopen_logs(const config::LogSettings& settings) {
  if (!has_log_file(settings)) return {};
  Status reopened = log::reopen_file();
  if (reopened) {
    log::info("the log file is reopened");
  } else {
    log::error("keeping the old log file: {}", reopened.error().message);
  }
  return reopened;
}

admin::Reply change_logs(const config::LogSettings& settings, const admin::Request& request) {
  if (request.op == admin::Op::rotate_logs) {
    const Status reopened = reopen_logs(settings);
    if (!reopened) return admin::Refusal{admin::Failure::conflict, reopened.error().message};
    return admin::success(has_log_file(settings) ? "" : "The node has no log file");
  }
  const auto level = config::parse_log_level(request["level"]);
  if (!level) return admin::Refusal{admin::Failure::bad_data, level.error().message};
  log::info("an operator sets the log level to {}", request["level"]);
  set_log_levels(settings, *level, *level);
  return admin::success();
}

}  // namespace warren::server
