#include "cli/plugins.h"

#include <fmt/core.h>

#include "config/plugins.h"
#include "config/text.h"
#include "definitions/pattern.h"

namespace warren::cli {
namespace {

using config::PluginNames;

std::string_view standing_of(std::string_view name, const PluginNames& enabled) {
  const config::Plugin* plugin = config::find_plugin(name);
  if (plugin == nullptr) return "not available in this version of Warren";
  if (plugin->support == config::Plugin::Support::always_on) return "built in and always on";
  return config::is_on(name, enabled) ? "built in and on" : "built in and off";
}

admin::Answer lines_answer(const std::vector<std::string>& lines) {
  return admin::json::value(admin::json::object{{"lines", admin::json_strings(lines)}});
}

admin::Answer list_plugins(const PluginNames& enabled, const admin::Request& request) {
  const auto pattern = definitions::Pattern::compile(request["pattern"]);
  if (!pattern) return admin::Refusal{admin::Failure::bad_data, pattern.error().message};
  PluginNames all = enabled;
  for (const config::Plugin& plugin : config::plugins()) all.emplace(plugin.name);

  const bool only_enabled = request.find("enabled") || request.find("implicitly-enabled");
  admin::json::array listed;
  std::vector<std::string> lines;
  for (const std::string& name : all) {
    const bool in_file = enabled.contains(name);
    const bool runs = config::is_on(name, enabled);
    if (!pattern->found_in(name) || (only_enabled && !in_file && !runs)) continue;
    listed.emplace_back(
        admin::json::object{{"name", name},
                            {"enabled", in_file || runs ? "enabled" : "not_enabled"},
                            {"running", runs}});
    lines.push_back(request.find("minimal")
                        ? name
                        : fmt::format("[{}{}] {:<34} {}", in_file || runs ? 'E' : ' ',
                                      runs ? '*' : ' ', name, standing_of(name, enabled)));
  }
  admin::Answer answer = lines_answer(lines);
  answer->get_object()["plugins"] = std::move(listed);
  return answer;
}

admin::Answer check_plugins(const PluginNames& enabled, const std::vector<std::string>& names) {
  std::vector<std::string> lines;
  for (const std::string& name : names) {
    lines.push_back(fmt::format("{} is {}", name, standing_of(name, enabled)));
    if (!config::is_on(name, enabled))
      return admin::Refusal{admin::Failure::unavailable, lines.back()};
  }
  return lines_answer(lines);
}

admin::Answer edit_plugins(const config::Environment& environment, const config::NodeName& node,
                           PluginNames enabled, const admin::Request& request) {
  const bool enables = request.op == admin::Op::enable_plugins;
  std::vector<std::string> known;
  for (const config::Plugin& plugin : config::plugins()) known.emplace_back(plugin.name);
  std::vector<std::string> lines;
  for (const std::string& name : request.rest) {
    if (config::find_plugin(name) == nullptr && (enables || !enabled.contains(name))) {
      return admin::Refusal{
          admin::Failure::conflict,
          fmt::format("Warren has no plugin '{}'{}", name, config::suggestion(name, known))};
    }
    enabled.erase(name);
    if (enables) enabled.insert(name);
    lines.push_back(fmt::format("{} is {} {}; it is {}", name, enables ? "in" : "not in",
                                config::plugins_file(environment), standing_of(name, enabled)));
  }
  if (const Status written = config::write_plugins(environment, enabled); !written) {
    return admin::Refusal{admin::Failure::conflict, written.error().message};
  }
  if (request.find("offline")) return lines_answer(lines);
  admin::Answer told =
      admin::ask(environment, node,
                 {.op = admin::Op::follow_plugins, .rest = {enabled.begin(), enabled.end()}});
  if (!told && (!told.error().unreachable || request.find("online"))) return told;
  if (!told) lines.push_back(node.full + " is not running; this takes effect when it starts");
  return lines_answer(lines);
}

}  // namespace

admin::Answer manage_plugins(const config::Environment& environment, const config::NodeName& node,
                             const admin::Request& request) {
  auto enabled = config::read_plugins(environment);
  if (!enabled) return admin::Refusal{admin::Failure::bad_config, enabled.error().message};
  if (request.op == admin::Op::list_plugins) return list_plugins(*enabled, request);
  if (request.rest.empty()) return admin::Refusal{admin::Failure::usage, "name a plugin"};
  if (request.op == admin::Op::is_plugin_enabled) return check_plugins(*enabled, request.rest);
  return edit_plugins(environment, node, std::move(*enabled), request);
}

}  // namespace warren::cli
