#include "config/environment.h"

#include <unistd.h>

#include <array>
#include <climits>

#include "config/conf_file.h"
#include "config/files.h"
#include "config/text.h"

namespace warren::config {

Environment Environment::of_process() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) continue;
    environment.variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  std::array<char, HOST_NAME_MAX + 1> name{};
  if (::gethostname(name.data(), name.size()) == 0) environment.host_name = name.data();
  return environment;
}

Result<Environment> Environment::load() {
  Environment environment = of_process();
  WARREN_TRY(environment.add_env_file());
  return environment;
}

Status Environment::add_env_file() {
  const std::string path =
      find("RABBITMQ_CONF_ENV_FILE").value_or(config_folder + "/rabbitmq-env.conf");
  if (!exists(path)) return {};
  const auto entries = read_conf_file(path);
  if (!entries) return entries.error();

  decltype(variables) added;
  for (const Entry& entry : *entries) {
    std::string_view name = entry.key;
    if (name.starts_with("export ")) name = trimmed(name.substr(name.find(' ')));
    if (entry.value.find_first_of("$`") != std::string::npos ||
        name.find(' ') != std::string_view::npos) {
      return entry.error("Warren does not run this file in a shell; write NAME=value in full");
    }
    const bool prefixed = name.starts_with("RABBITMQ_") || name.starts_with("WARREN_");
    added[(prefixed ? "" : "RABBITMQ_") + std::string(name)] = entry.value;
  }
  for (const auto& [name, value] : added) {
    if (!find(name)) variables[name] = value;
  }
  return {};
}

std::optional<std::string> Environment::find(std::string_view name) const {
  const auto found = variables.find(name);
  if (found == variables.end() || found->second.empty()) return std::nullopt;
  return found->second;
}

}  // namespace warren::config
