#include "management/routes.h"

#include "management/handlers.h"

namespace warren::management {
namespace {

using enum Who;

// docs/http-api.md lists the same, and a test compares them.
constexpr Route management_table[] = {
    // The definitions.
    {"GET", "/api", management, get_routes},
    {"POST", "/api/login", management, post_login},
    {"DELETE", "/api/login", management, delete_login},
    {"GET", "/api/whoami", management, get_whoami},

    // What is going on.

    // The console. Its files come last, since they fit any path.
};

}  // namespace

std::string_view name_of(Who who) {
  constexpr std::string_view names[] = {"anyone",      "management", "observer",
                                        "policymaker", "monitoring", "administrator"};
  return names[static_cast<std::size_t>(who)];
}

std::span<const Route> management_routes() {
  return management_table;
}

std::span<const Route> prometheus_routes() {
  return {};
}

}  // namespace warren::management
