#include "base/log.h"

#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <array>
#include <atomic>
#include <iomanip>
#include <mutex>
#include <sstream>

#include "base/log_output.h"
#include "base/printable.h"

namespace warren::log {
namespace {

// A printable line is UTF-8 without controls, which leaves only quotes and backslashes to escape.
std::string as_json_string(const std::string& line) {
  std::ostringstream text;
  text << std::quoted(line);
  return text.str();
}

class Destination {
 public:
  std::atomic<Level> least = Level::info;

  explicit Destination(spdlog::sink_ptr sink = nullptr) { set_sink(std::move(sink)); }

  void set_sink(spdlog::sink_ptr sink) {
    const std::lock_guard lock(mutex_);
    sink_ = std::move(sink);
    apply_format();
  }

  void set_format(Format format) {
    const std::lock_guard lock(mutex_);
    format_ = format;
    apply_format();
  }

  void write(Level level, const std::string& line) {
    static constexpr std::array levels{spdlog::level::debug, spdlog::level::info,
                                       spdlog::level::warn, spdlog::level::err};
    if (level < least) return;
    const std::lock_guard lock(mutex_);
    if (!sink_) return;
    const std::string text = format_ == Format::json ? as_json_string(line) : line;
    try {
      sink_->log({"", levels.at(static_cast<std::size_t>(level)), text});
      sink_->flush();
    } catch (const spdlog::spdlog_ex&) {
      // A full disk costs this line, and must not stop the node.
    }
  }

 private:
  void apply_format() {
    if (!sink_) return;
    sink_->set_pattern(format_ == Format::json
                           ? R"({"time":"%Y-%m-%dT%H:%M:%S.%f%z","level":"%l","msg":%v})"
                           : "%Y-%m-%d %H:%M:%S.%e%z [%^%l%$] %v");
  }

  std::mutex mutex_;
  spdlog::sink_ptr sink_;
  Format format_ = Format::text;
};

struct Destinations {
  Destination& operator[](Output output) { return output == Output::file ? file : console; }

  Destination console{std::make_shared<spdlog::sinks::stderr_color_sink_st>()};
  Destination file;
  std::string file_path;
  std::function<void(Level, std::string_view)> redirected;
};

Destinations& destinations() {
  static Destinations instance;
  return instance;
}

}  // namespace

void set_level(Level level) {
  for (const Output output : {Output::console, Output::file}) set_level(output, level);
}

void set_level(Output output, Level level) {
  destinations()[output].least = level;
}

void set_format(Output output, Format format) {
  destinations()[output].set_format(format);
}

Status add_file(const std::string& path) {
  destinations().file_path = path;
  return reopen_file();
}

Status reopen_file() {
  Destinations& all = destinations();
  if (all.file_path.empty()) return {};
  try {
    all.file.set_sink(std::make_shared<spdlog::sinks::basic_file_sink_st>(all.file_path));
    return {};
  } catch (const spdlog::spdlog_ex& failure) {
    return Error{failure.what()};
  }
}

void redirect(std::function<void(Level, std::string_view)> sink) {
  destinations().redirected = std::move(sink);
}

void write(Level level, fmt::string_view format, fmt::format_args arguments) {
  Destinations& all = destinations();
  if (level < all.console.least && level < all.file.least) return;
  const std::string line = printable(fmt::vformat(format, arguments));
  if (all.redirected) return all.redirected(level, line);
  all.console.write(level, line);
  all.file.write(level, line);
}

}  // namespace warren::log
