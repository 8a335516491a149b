#include "admin/client.h"

#include <fmt/core.h>

#include "config/cookie.h"
#include "config/files.h"
#include "config/run_folder.h"
#include "runtime/admin_call.h"

namespace warren::admin {
namespace {

// Lets the node's own account of a time-out arrive first.
constexpr Duration reply_grace = 2s;

Refusal refusal_of_call(const runtime::CallError& error, const config::Environment& environment,
                        const std::string& node) {
  using enum runtime::CallFailure;
  Refusal refusal{.message = fmt::format("cannot reach node {}: {}", node, error.message)};
  if (error.failure == unreachable) {
    refusal.unreachable = true;
  } else if (error.failure == wrong_cookie) {
    refusal.message += fmt::format("; both sides need the same cookie, and this side's is in {}",
                                   config::cookie_source(environment));
  } else if (error.failure == timed_out) {
    refusal.failure = Failure::timed_out;
  } else if (error.failure == broken) {
    refusal.message = fmt::format(
        "node {} did not answer, and may have carried the command out: {}", node, error.message);
  }
  return refusal;
}

}  // namespace

Answer decode_reply(std::string_view text) {
  auto reply = parse_json(text);
  if (json::object* fields = reply ? reply->if_object() : nullptr) {
    if (json::value* result = fields->if_contains("result")) return std::move(*result);
    const std::int64_t* failure = (*fields)["failure"].if_int64();
    const std::int64_t code = failure != nullptr ? *failure : 0;
    if (const json::string* message = (*fields)["message"].if_string(); message && code != 0) {
      return Refusal{static_cast<Failure>(code), std::string(*message),
                     (*fields)["unreachable"] == true};
    }
  }
  return Refusal{Failure::unavailable, "the node's reply is malformed"};
}

Answer ask(const config::Environment& environment, const config::NodeName& node, Request request) {
  const auto cookie = config::read_cookie(environment);
  if (!cookie) {
    // A node makes the cookie when it first starts.
    if (config::exists(config::cookie_source(environment))) {
      return Refusal{Failure::bad_config, cookie.error().message};
    }
    return Refusal{Failure::unavailable,
                   fmt::format("cannot reach node {}: {}", node.full, cookie.error().message),
                   true};
  }
  request.node = node.full;
  const config::PeerAddress address = config::locate(environment, node);
  const auto reply = runtime::call(address.host, address.port, *cookie, encode_request(request),
                                   request.timeout + reply_grace);
  if (!reply) return refusal_of_call(reply.error(), environment, node.full);
  return decode_reply(*reply);
}

}  // namespace warren::admin
