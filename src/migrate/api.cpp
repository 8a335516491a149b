#include "migrate/api.h"

#include <fmt/core.h>

#include "client/http.h"
#include "config/text.h"
#include "management/url.h"

namespace warren::migrate {

Error Api::failure(std::string_view cause) const {
  return {fmt::format("the {}'s HTTP API at {}: {}", role_ == Role::source ? "source" : "target",
                      uri_.address(), cause)};
}

Result<json::value> Api::call(std::string_view method, std::string_view path,
                              std::string_view body) const {
  std::string target;
  for (const std::string_view segment : config::split(uri_.vhost, '/')) {
    target.append("/").append(management::percent_encoded(segment));
  }
  target.append("/api/").append(path);
  const auto answer = client::fetch(uri_, method, target, body, patience_);
  if (!answer) {
    return failure(fmt::format("{}. It needs the management plugin; {}-api gives another address",
                               answer.error().message, role_ == Role::source ? "--from" : "--to"));
  }
  Result<json::value> document =
      answer->body.empty() ? json::value() : admin::parse_json(answer->body);
  if (answer->status == 401) {
    return failure(fmt::format("user '{}' is refused. Check the password and the administrator tag",
                               uri_.user));
  }
  const std::string asked = fmt::format("{} {}", method, target.substr(0, target.find('?')));
  if (path.starts_with("warren/") && (answer->status == 404 || answer->status == 405)) {
    return failure("that is not Warren. Are --from and --to swapped?");
  }
  if (answer->status / 100 != 2) {
    return failure(fmt::format("{} gave {} {}", asked, answer->status,
                               document ? text_in(*document, "reason") : ""));
  }
  if (!document) return failure(asked + " gave something that is not JSON");
  return document;
}

Result<json::array> Api::list(std::string_view path) const {
  Result<json::value> document = call("GET", path);
  WARREN_TRY(document);
  if (!document->is_array()) return failure(fmt::format("/api/{} is not a list", path));
  return std::move(document->get_array());
}

const json::value& field_in(const json::value& object, std::string_view key) {
  static const json::value missing;
  const json::value* found = object.is_object() ? object.get_object().if_contains(key) : nullptr;
  return found != nullptr ? *found : missing;
}

const json::array& list_in(const json::value& object, std::string_view key) {
  static const json::array none;
  const json::array* list = field_in(object, key).if_array();
  return list != nullptr ? *list : none;
}

std::string text_in(const json::value& object, std::string_view key) {
  const json::string* text = field_in(object, key).if_string();
  return text != nullptr ? std::string(*text) : std::string();
}

std::optional<std::uint64_t> count_in(const json::value& object, std::string_view key) {
  json::error_code failure;
  const auto count = field_in(object, key).to_number<std::uint64_t>(failure);
  return failure ? std::nullopt : std::optional(count);
}

}  // namespace warren::migrate
