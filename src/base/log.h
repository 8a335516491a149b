#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace warren::log {

enum class Level : std::uint8_t { debug, info, warning, error, off };

// The three settings below are process-wide. Set them before any other thread starts.
void set_level(Level level);
// Writes to this file as well as to standard error.
Status add_file(const std::string& path);
// Sends every line to `sink` instead; an empty one restores the default.
void redirect(std::function<void(Level, std::string_view)> sink);

// Control characters are escaped, so that a client's text cannot forge a line.
void write(Level level, fmt::string_view format, fmt::format_args arguments);

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::debug, format, fmt::make_format_args(args...));
}
template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, format, fmt::make_format_args(args...));
}
template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, format, fmt::make_format_args(args...));
}
template <class... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::error, format, fmt::make_format_args(args...));
}

}  // namespace warren::log
