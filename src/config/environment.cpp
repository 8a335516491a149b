#include "config/environment.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "config/conf_file.h"
#include "config/files.h"
#include "config/text.h"

namespace warren::config {
namespace {

using Variables = decltype(Environment::variables);

Error needs_shell(const Entry& entry) {
  return entry.error(
      "Warren does not run this file in a shell; write NAME=value, with only $NAME or ${NAME} in "
      "it");
}

bool everyone_can_read(const std::string& path) {
  struct stat facts {};
  return ::stat(path.c_str(), &facts) == 0 && (facts.st_mode & S_IROTH) != 0;
}

// As in a shell, a variable that is not set stands for nothing.
Result<std::string> expanded_value(const Entry& entry, const Variables& known) {
  constexpr std::size_t value_bytes_max = 64 << 10;
  constexpr std::string_view name_letters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  if (entry.is_single_quoted) return entry.value;
  if (entry.value.find_first_of("`\\") != std::string::npos) return needs_shell(entry);
  std::string value;
  std::string_view rest = entry.value;
  for (std::size_t dollar = 0; (dollar = rest.find('$')) != std::string_view::npos;) {
    value += rest.substr(0, dollar);
    const bool is_braced = rest.substr(dollar + 1).starts_with('{');
    rest.remove_prefix(dollar + (is_braced ? 2 : 1));
    const std::string_view name = rest.substr(0, rest.find_first_not_of(name_letters));
    rest.remove_prefix(name.size());
    if (name.empty() || (is_braced && !rest.starts_with('}'))) return needs_shell(entry);
    if (is_braced) rest.remove_prefix(1);
    if (const auto found = known.find(name); found != known.end()) value += found->second;
    if (value.size() > value_bytes_max) return entry.error("the value is longer than 64 KiB");
  }
  return value.append(rest);
}

}  // namespace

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

  Variables known = variables;
  known.emplace("HOSTNAME", host_name);
  Variables added;
  for (const Entry& entry : *entries) {
    std::string_view name = entry.key;
    if (name.starts_with("export ")) name = trimmed(name.substr(name.find(' ')));
    if (name.find(' ') != std::string_view::npos) return needs_shell(entry);
    const auto value = expanded_value(entry, known);
    if (!value) return value.error();
    known[std::string(name)] = *value;
    const bool prefixed = name.starts_with("RABBITMQ_") || name.starts_with("WARREN_");
    added[(prefixed ? "" : "RABBITMQ_") + std::string(name)] = *value;
  }
  if (added.contains("RABBITMQ_ERLANG_COOKIE") && everyone_can_read(path)) {
    return Error{"every user can read the cookie; run: chmod o= " + path};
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
