#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/log_output.h"

namespace warren::config {

struct LogOutput {
  std::optional<log::Level> level;  // In place of the default.
  log::Format format = log::Format::text;
};

struct LogSettings {
  log::Level default_level = log::Level::info;
  bool uses_console = true;
  LogOutput console;
  LogOutput file;
  std::string folder;
  std::optional<std::string> path;  // The file's, or empty for none. Whole once it is loaded.
};

// Takes RabbitMQ's names. Even "none" leaves errors, so that the cause of an exit is always told.
Result<log::Level> parse_log_level(std::string_view name);

}  // namespace warren::config
