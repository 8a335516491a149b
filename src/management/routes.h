#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace warren::management {

class Call;

// Who may use a route. If its path has a {vhost}, that must exist, and the user must enter it.
enum class Who : std::uint8_t {
  anyone,      // No login. The handler runs on the HTTP thread, even while the node does not serve.
  management,  // A user with any of the four tags.
  observer,    // The same, but to see the {vhost} is enough.
  policymaker,
  monitoring,
  administrator,
};

std::string_view name_of(Who who);

struct Route {
  std::string_view method;  // GET answers HEAD too.
  // {name} stands for one segment, and a last {name...} for all the rest, or none. Of the routes
  // that fit a path, the first counts.
  std::string_view path;
  Who who;
  // Runs on the first shard, while that serves: its definitions are current.
  void (*handle)(const std::shared_ptr<Call>& call);
  std::string_view note;    // For the manual, in Markdown.
  bool takes_file = false;  // The body is left as it came, and not read as JSON.
};

// Those of the management port, and those of the Prometheus port.
std::span<const Route> management_routes();
std::span<const Route> prometheus_routes();

}  // namespace warren::management
