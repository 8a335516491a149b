#include "management/admission.h"
#include "management/handlers.h"
#include "management/logins.h"

namespace warren::management {

void get_routes(const CallPointer& call) {
  json::array rows;
  for (const Route& route : management_routes()) {
    if (!route.path.starts_with("/api")) continue;
    rows.emplace_back(
        json::object{{"method", route.method}, {"path", route.path}, {"who", name_of(route.who)}});
  }
  call->answer_list(std::move(rows));
}

void get_whoami(const CallPointer& call) {
  call->answer_json({{"name", call->user.name}, {"tags", admin::json_strings(call->user.tags)}});
}

void post_login(const CallPointer& call) {
  const Duration lifetime = call->host.settings().web.login_lifetime;
  const std::string token = call->host.logins().begin(*call->catalog().user(call->user.name),
                                                      std::chrono::steady_clock::now(), lifetime);
  call->answer_json({{"token", token},
                     {"name", call->user.name},
                     {"tags", admin::json_strings(call->user.tags)},
                     {"expires_in", lifetime / 1s}});
}

void delete_login(const CallPointer& call) {
  call->host.logins().end(bearer_token_of(call->request).value_or(""));
  call->answer({.status = 204});
}

void get_auth(const CallPointer& call) {
  call->answer_json(json::object{{"oauth_enabled", false}});
}

}  // namespace warren::management
