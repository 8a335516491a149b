#include "management/admission.h"

#include <algorithm>

#include "admin/fields.h"
#include "base/base64.h"
#include "base/contains.h"
#include "config/text.h"
#include "definitions/access.h"
#include "management/handlers.h"
#include "management/logins.h"

namespace warren::management {
namespace {

std::optional<std::string_view> credentials_of(const io::HttpRequest& request,
                                               std::string_view scheme) {
  const std::string_view header = request.header("authorization");
  const std::size_t space = std::min(header.find(' '), header.size());
  if (config::lower_case(header.substr(0, space)) != scheme) return std::nullopt;
  return config::trimmed(header.substr(space));
}

const definitions::UserRecord* authenticated_user(const Call& call, const Route& route) {
  if (route.handle == post_login) {
    admin::Fields fields(call.body);
    return authenticate(call.catalog(), fields.text("username"), fields.text("password"));
  }
  if (const auto token = bearer_token_of(call.request)) {
    return call.host.logins().user_of(*token, call.catalog(), std::chrono::steady_clock::now());
  }
  const std::string pair =
      bytes_of_base64(credentials_of(call.request, "basic").value_or("")).value_or("");
  const std::size_t colon = pair.find(':');
  if (colon == std::string::npos) return nullptr;
  return authenticate(call.catalog(), pair.substr(0, colon), pair.substr(colon + 1));
}

Checked<void> check_role(const Roles& is, Who who) {
  if (who == Who::administrator && !is.administrator) {
    return not_authorised("Not administrator user");
  }
  if (who == Who::monitoring && !is.monitoring) return not_authorised("Not monitor user");
  if (who == Who::policymaker && !is.policymaker) {
    return not_own_object();
  }
  return {};
}

}  // namespace

std::optional<std::string_view> bearer_token_of(const io::HttpRequest& request) {
  return credentials_of(request, "bearer");
}

bool has_ambient_credentials(const Call& call, const Route& route) {
  return route.handle != post_login && !bearer_token_of(call.request);
}

Checked<User> identify(const Call& call, const Route& route) {
  const definitions::UserRecord* record = authenticated_user(call, route);
  if (record == nullptr) return not_authorised("Login failed");
  const std::vector<std::string>& local = call.host.settings().sessions.loopback_users;
  if (!call.request.ends.loopback && contains(local, record->name)) {
    return not_authorised("User can only log in via localhost");
  }
  User user = user_of(call.catalog(), *record);
  if (!user.is.management) return not_authorised("Not management user");
  return user;
}

Checked<void> check_rights(const Call& call, const Route& route) {
  WARREN_TRY(check_role(call.user.is, route.who));
  const auto vhost = call.find("vhost");
  if (!vhost) return {};
  if (call.catalog().vhost(*vhost) == nullptr) return not_found();
  if (route.who == Who::observer ? call.user.sees(*vhost) : call.user.enters(*vhost)) return {};
  return not_authorised("User not authorised to access virtual host");
}

}  // namespace warren::management
