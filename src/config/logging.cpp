#include "config/logging.h"

namespace warren::config {

Result<log::Level> parse_log_level(std::string_view name) {
  using enum log::Level;
  static constexpr std::pair<std::string_view, log::Level> levels[] = {
      {"debug", debug},     {"info", info},       {"notice", info},
      {"warning", warning}, {"error", error},     {"critical", error},
      {"alert", error},     {"emergency", error}, {"none", error},
  };
  for (const auto& [known, level] : levels) {
    if (known == name) return level;
  }
  return Error{fmt::format("'{}' is not one of debug, info, warning, error and none", name)};
}

}  // namespace warren::config
