#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <array>

#include "base/printable.h"

namespace warren::log {
namespace {

struct Output {
  Output() {
    logger.set_level(spdlog::level::debug);
    logger.flush_on(spdlog::level::debug);
    logger.set_pattern(pattern);
  }

  static constexpr const char* pattern = "%Y-%m-%d %H:%M:%S.%e%z [%^%l%$] %v";
  Level least = Level::info;
  std::function<void(Level, std::string_view)> redirected;
  spdlog::logger logger{"warren", std::make_shared<spdlog::sinks::stderr_color_sink_mt>()};
};

Output& output() {
  static Output instance;
  return instance;
}

}  // namespace

void set_level(Level level) {
  output().least = level;
}

Status add_file(const std::string& path) {
  try {
    auto sink = std::make_shared<spdlog::sinks::basic_file_sink_mt>(path);
    sink->set_pattern(Output::pattern);
    output().logger.sinks().push_back(std::move(sink));
    return {};
  } catch (const spdlog::spdlog_ex& failure) {
    return Error{failure.what()};
  }
}

void redirect(std::function<void(Level, std::string_view)> sink) {
  output().redirected = std::move(sink);
}

void write(Level level, fmt::string_view format, fmt::format_args arguments) {
  static constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                     spdlog::level::err};
  Output& out = output();
  if (level < out.least) return;
  const std::string line = printable(fmt::vformat(format, arguments));
  if (out.redirected) {
    out.redirected(level, line);
  } else {
    out.logger.log(levels.at(static_cast<std::size_t>(level)), spdlog::string_view_t(line));
  }
}

}  // namespace warren::log
