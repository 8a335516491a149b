#include "management/browsers.h"

#include <algorithm>

#include "base/contains.h"

namespace warren::management {
namespace {

bool allows_origin(const config::WebSettings& web, std::string_view origin) {
  return contains(web.cors_origins, origin);
}

bool is_cross_origin(const io::HttpRequest& request) {
  // Browsers send this only over HTTPS and to localhost, but Origin with every change.
  const std::string_view site = request.header("sec-fetch-site");
  if (!site.empty()) return site != "same-origin" && site != "none";
  const std::string_view origin = request.header("origin");
  return !origin.empty() && !origin.ends_with("://" + std::string(request.header("host")));
}

}  // namespace

bool is_from_foreign_page(const io::HttpRequest& request, const config::WebSettings& web) {
  if (!is_cross_origin(request) || allows_origin(web, request.header("origin"))) return false;
  // Under "*" a preflight rules remembered credentials out, but a form's POST has none.
  const bool may_be_form =
      request.method == "POST" && !request.header("content-type").starts_with("application/json");
  return !allows_origin(web, "*") || may_be_form;
}

std::vector<std::pair<std::string, std::string>> browser_headers(const io::HttpRequest& request,
                                                                 const config::WebSettings& web) {
  std::vector<std::pair<std::string, std::string>> headers{
      {"Cache-Control", "no-store"},
      {"Content-Security-Policy", web.content_security_policy},
      {"Referrer-Policy", "same-origin"},
      {"X-Content-Type-Options", "nosniff"},
      {"X-Frame-Options", "DENY"}};
  if (!web.strict_transport_policy.empty()) {
    headers.emplace_back("Strict-Transport-Security", web.strict_transport_policy);
  }
  if (!web.cors_origins.empty()) headers.emplace_back("Vary", "Origin");
  const std::string_view origin = request.header("origin");
  const bool is_named = allows_origin(web, origin);
  if (origin.empty() || (!is_named && !allows_origin(web, "*"))) return headers;
  headers.emplace_back("Access-Control-Allow-Origin", is_named ? origin : "*");
  if (is_named) headers.emplace_back("Access-Control-Allow-Credentials", "true");
  if (request.method == "OPTIONS") {
    headers.emplace_back("Access-Control-Allow-Methods", "GET, HEAD, PUT, POST, DELETE");
    headers.emplace_back("Access-Control-Allow-Headers", "Authorization, Content-Type, X-Reason");
    headers.emplace_back("Access-Control-Max-Age", std::to_string(web.cors_max_age_seconds));
  }
  return headers;
}

}  // namespace warren::management
