#include "config/plugins.h"

#include <fmt/core.h>

#include "config/files.h"
#include "config/text.h"

namespace warren::config {
namespace {

constexpr Plugin plugin_table[] = {
    {"rabbitmq_auth_mechanism_ssl", Plugin::Support::always_on},
    {"rabbitmq_consistent_hash_exchange", Plugin::Support::always_on},
    {"rabbitmq_delayed_message_exchange", Plugin::Support::always_on},
    {management_plugin, Plugin::Support::switched},
    {"rabbitmq_management_agent", Plugin::Support::switched},
    {prometheus_plugin, Plugin::Support::switched},
    {"rabbitmq_web_dispatch", Plugin::Support::switched},
};

std::string without_erlang_comments(std::string_view text) {
  std::string code;
  bool in_comment = false;
  for (const char letter : text) {
    in_comment = letter == '%' || (in_comment && letter != '\n' && letter != '\r');
    if (!in_comment) code += letter;
  }
  return code;
}

}  // namespace

std::span<const Plugin> plugins() {
  return plugin_table;
}

const Plugin* find_plugin(std::string_view name) {
  for (const Plugin& plugin : plugin_table) {
    if (plugin.name == name) return &plugin;
  }
  return nullptr;
}

bool is_on(std::string_view name, const PluginNames& enabled) {
  const Plugin* plugin = find_plugin(name);
  if (plugin == nullptr) return false;
  if (plugin->support == Plugin::Support::always_on || enabled.contains(name)) return true;
  if (name == management_plugin || name == prometheus_plugin) return false;
  return enabled.contains(management_plugin) || enabled.contains(prometheus_plugin);
}

std::string plugins_file(const Environment& environment) {
  return environment.find("RABBITMQ_ENABLED_PLUGINS_FILE")
      .value_or(environment.config_folder + "/enabled_plugins");
}

Result<PluginNames> parse_plugins(std::string_view text) {
  const auto content = without_byte_order_mark(text);
  if (!content) return content.error();
  const std::string code = without_erlang_comments(*content);
  std::string_view list = trimmed(code);
  PluginNames names;
  if (list.empty()) return names;
  if (list.ends_with('.')) list = trimmed(list.substr(0, list.size() - 1));
  if (!list.starts_with('[') || !list.ends_with(']')) {
    return Error{"expected a list such as [rabbitmq_management,rabbitmq_prometheus]."};
  }
  for (std::string_view name : split(list.substr(1, list.size() - 2), ',')) {
    name = trimmed(name);
    if (name.size() > 2 && name.starts_with('\'') && name.ends_with('\'')) {
      name = name.substr(1, name.size() - 2);
    }
    if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string_view::npos) {
      return Error{fmt::format("'{}' is not a plugin's name", name)};
    }
    if (!name.empty()) names.emplace(name);
  }
  return names;
}

Result<PluginNames> read_plugins(const Environment& environment) {
  const std::string path = plugins_file(environment);
  if (!exists(path))
    return PluginNames{std::string(management_plugin), std::string(prometheus_plugin)};
  const auto text = read_small_file(path);
  if (!text) return text.error();
  auto names = parse_plugins(*text);
  if (!names) return Error{path + ": " + names.error().message};
  return names;
}

Status write_plugins(const Environment& environment, const PluginNames& names) {
  return replace_file(plugins_file(environment),
                      fmt::format("[{}].\n", joined({names.begin(), names.end()}, ",")), 0644);
}

}  // namespace warren::config
