#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "config/environment.h"

// Warren loads no plugins. It has the features of some, and keeps RabbitMQ's enabled_plugins file.
namespace warren::config {

struct Plugin {
  enum class Support : std::uint8_t {
    always_on,
    switched,  // On while the file names it, or one that needs it.
  };
  std::string_view name;
  Support support;
};

inline constexpr std::string_view management_plugin = "rabbitmq_management";
inline constexpr std::string_view prometheus_plugin = "rabbitmq_prometheus";

using PluginNames = std::set<std::string, std::less<>>;

std::span<const Plugin> plugins();
const Plugin* find_plugin(std::string_view name);

bool is_on(std::string_view name, const PluginNames& enabled);

std::string plugins_file(const Environment& environment);
// The file is an Erlang list of atoms: `[rabbitmq_management,rabbitmq_prometheus].`
Result<PluginNames> parse_plugins(std::string_view text);
// A missing file stands for management and Prometheus.
Result<PluginNames> read_plugins(const Environment& environment);
Status write_plugins(const Environment& environment, const PluginNames& names);

}  // namespace warren::config
