#include "management/dispatcher.h"

#include <algorithm>

#include "base/log.h"
#include "config/text.h"
#include "management/admission.h"
#include "management/browsers.h"
#include "management/handlers.h"
#include "shard/shard.h"

namespace warren::management {
namespace {

// A failover may interrupt a node's service for a moment, which requests sit out.
constexpr Duration service_patience = 2s;
constexpr Duration service_poll_interval = 50ms;

std::optional<Words> parts_if_fits(std::string_view pattern,
                                   const std::vector<std::string>& segments) {
  Words parts;
  auto segment = segments.begin();
  for (const std::string_view wanted : config::split(pattern, '/')) {
    if (wanted.ends_with("...}")) {
      parts.emplace(wanted.substr(1, wanted.size() - 5),
                    config::joined({segment, segments.end()}, "/"));
      return parts;
    }
    if (segment == segments.end()) return std::nullopt;
    if (wanted.starts_with('{')) {
      parts.emplace(wanted.substr(1, wanted.size() - 2), *segment);
    } else if (wanted != *segment) {
      return std::nullopt;
    }
    ++segment;
  }
  if (segment != segments.end()) return std::nullopt;
  return parts;
}

io::HttpResponse redirect_to(std::string path) {
  return {.status = 302, .headers = {{"Location", std::move(path)}}};
}

io::HttpResponse answer_other_method(std::string_view method,
                                     const std::vector<std::string>& allowed) {
  if (allowed.empty()) return response_of(not_found());
  const std::string methods = config::joined(allowed, ", ");
  io::HttpResponse response;
  if (method != "OPTIONS") {
    response = response_of({405, "method_not_allowed", "this path takes " + methods});
  }
  response.headers.emplace_back("Allow", methods);
  return response;
}

// Parsed, a value takes many times its room in the text.
Checked<void> check_json_size(std::string_view text, const Route& route) {
  constexpr std::size_t bytes_max = 1 << 20;
  constexpr std::size_t values_max = 100'000;
  if (text.size() > bytes_max && route.handle != post_publish) {
    return Problem{413, "payload_too_large", fmt::format("the JSON is over {} bytes", bytes_max)};
  }
  std::size_t values = 1;
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') is_quoted = !is_quoted;
    if (!is_quoted && (text[at] == ',' || text[at] == '[' || text[at] == '{')) ++values;
    if (text[at] == '\\') ++at;
  }
  if (values <= values_max) return {};
  return Problem{413, "payload_too_large", fmt::format("the JSON has over {} values", values_max)};
}

Checked<void> read_input(Call& call, const Route& route) {
  auto listing = Listing::parse(call.query);
  WARREN_TRY(listing);
  call.listing = std::move(*listing);
  call.body.emplace_object();
  if (route.takes_file || (route.method != "PUT" && route.method != "POST")) return {};
  const std::string whole = std::exchange(call.request.body, {});
  WARREN_TRY(check_json_size(whole, route));
  const auto text = config::without_byte_order_mark(whole);
  if (text && config::trimmed(*text).empty()) return {};
  auto body = text ? admin::parse_json(*text) : text.error();
  if (!body) return bad_request("the body is not JSON: " + body.error().message);
  if (!body->is_object()) return bad_request("the body must be a JSON object");
  call.body = std::move(*body);
  return {};
}

}  // namespace

void Dispatcher::dispatch(io::HttpRequest request, io::HttpResponder respond) {
  const config::WebSettings& web = host_.settings().web;
  auto respond_with_headers = [send = std::move(respond),
                               usual = browser_headers(request, web)](io::HttpResponse response) {
    for (const auto& header : usual) {
      const auto is_same = [&](const auto& own) { return own.first == header.first; };
      if (std::any_of(response.headers.begin(), response.headers.end(), is_same)) continue;
      response.headers.push_back(header);
    }
    send(std::move(response));
  };
  const auto call =
      std::make_shared<Call>(host_, std::move(request), std::move(respond_with_headers));
  const Route* route = find_route(*call);
  if (route == nullptr) return;
  if (const auto read = read_input(*call, *route); !read) return call->refuse(read.error());
  if (route->who == Who::anyone) {
    if (call->request.is_preview) return call->refuse(bad_request("this path takes no body"));
    return route->handle(call);
  }
  if (has_ambient_credentials(*call, *route) && is_from_foreign_page(call->request, web)) {
    return call->refuse({403, "forbidden",
                         "another site's page may use the API only if "
                         "management.cors.allow_origins names it"});
  }
  host_.on_shard([this, call, route] { admit(call, *route); });
}

const Route* Dispatcher::find_route(Call& call) const {
  const std::string& asked = call.request.target;
  const auto refuse = [&](io::HttpResponse response) {
    call.answer(std::move(response));
    return nullptr;
  };
  if (root_.empty() && !mount_.empty() && (asked == mount_ || asked == "/")) {
    return refuse(redirect_to(mount_ + "/"));
  }
  if (!asked.starts_with(mount_)) return refuse(response_of(not_found()));
  auto target = parse_target(root_ + asked.substr(mount_.size()));
  if (!target) return refuse(response_of(bad_request(target.error().message)));
  call.query = std::move(target->query);

  const std::string method = call.request.method == "HEAD" ? "GET" : call.request.method;
  const bool is_api = !target->segments.empty() && target->segments.front() == "api";
  std::vector<std::string> allowed;
  for (const Route& route : routes_) {
    if (is_api && !route.path.starts_with("/api")) continue;
    auto parts = parts_if_fits(route.path, target->segments);
    if (!parts) continue;
    if (route.method == method) {
      call.parts = std::move(*parts);
      return &route;
    }
    std::erase(allowed, route.method);
    allowed.emplace_back(route.method);
  }
  return refuse(answer_other_method(method, allowed));
}

void Dispatcher::admit(const CallPointer& call, const Route& route) {
  if (!host_.broker().shard.serving()) return await_service(call, route);
  patient_until_ = never;
  auto user = identify(*call, route);
  if (!user) return turn_away(*call, route, user.error());
  call->user = std::move(*user);
  if (const auto allowed = check_rights(*call, route); !allowed) {
    return call->refuse(allowed.error());
  }
  if (call->request.is_preview) return call->answer({.status = 100});
  route.handle(call);
}

// What such a node knows may be out of date, even of users, so it tells nothing.
void Dispatcher::await_service(const CallPointer& call, const Route& route) {
  const Instant now = std::chrono::steady_clock::now();
  patient_until_ = std::min(patient_until_, now + service_patience);
  if (now < patient_until_) {
    return host_.after(service_poll_interval, [this, call, &route] { admit(call, route); });
  }
  call->refuse(
      unavailable("this node does not serve: it is cut off from the majority of its cluster, "
                  "catching up, or a witness; ask another node"));
}

void Dispatcher::turn_away(Call& call, const Route& route, const Problem& problem) {
  const bool is_basic = has_ambient_credentials(call, route);
  const bool has_tried = !is_basic || !call.request.header("authorization").empty();
  if (has_tried && log_limiter_.allows(std::chrono::steady_clock::now())) {
    log::warning("HTTP access from {} denied: {}", call.request.ends.peer_host, problem.reason);
  }
  io::HttpResponse response = response_of(problem);
  // This challenge would open the browser's own dialog over the console.
  const std::string_view mode = call.request.header("sec-fetch-mode");
  if (is_basic && (mode.empty() || mode == "navigate")) {
    response.headers.emplace_back("WWW-Authenticate", R"(Basic realm="RabbitMQ Management")");
  }
  call.answer(std::move(response));
}

}  // namespace warren::management
