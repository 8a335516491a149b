#include "client/uri.h"

#include <fmt/core.h>

#include <boost/url/pct_string_view.hpp>

#include "base/parse_integer.h"
#include "runtime/sockets.h"

namespace warren::client {
namespace {

Status unescape(std::string_view text, std::string& out) {
  const auto escaped = boost::urls::make_pct_string_view(text);
  if (!escaped) return Error{"a % in a URI must be followed by two hexadecimal digits"};
  out = escaped->decode();
  return {};
}

Status parse_login(std::string_view text, Uri& uri) {
  const std::size_t colon = text.find(':');
  WARREN_TRY(unescape(text.substr(0, colon), uri.user));
  uri.has_password = colon != text.npos;
  return colon == text.npos ? Status() : unescape(text.substr(colon + 1), uri.password);
}

Status parse_address(std::string_view text, Uri& uri) {
  const std::size_t colon = text.rfind(':');
  if (colon != text.npos && !text.ends_with(']')) {
    uri.port = parse_integer<std::uint16_t>(text.substr(colon + 1)).value_or(0);
    if (uri.port == 0) return Error{"a URI's port must be a number from 1 to 65535"};
    text = text.substr(0, colon);
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (!text.empty()) uri.host = text;
  return {};
}

struct Scheme {
  std::string_view name;
  std::uint16_t port;
  std::uint16_t tls_port;
};

Result<Uri> parse_with(const Scheme& scheme, std::string_view text) {
  Uri uri;
  uri.wants_tls = text.starts_with(fmt::format("{}s://", scheme.name));
  if (!uri.wants_tls && !text.starts_with(fmt::format("{}://", scheme.name))) {
    return Error{fmt::format("a URI must start with {0}:// or {0}s://", scheme.name)};
  }
  if (text.find('?') != text.npos) return Error{"a URI takes no query: write a ? as %3F"};
  text.remove_prefix(text.find("://") + 3);
  uri.port = uri.wants_tls ? scheme.tls_port : scheme.port;
  if (const std::size_t slash = text.find('/'); slash != text.npos) {
    if (slash + 1 < text.size()) WARREN_TRY(unescape(text.substr(slash + 1), uri.vhost));
    text = text.substr(0, slash);
  }
  if (const std::size_t at = text.rfind('@'); at != text.npos) {
    WARREN_TRY(parse_login(text.substr(0, at), uri));
    text.remove_prefix(at + 1);
  }
  WARREN_TRY(parse_address(text, uri));
  return uri;
}

}  // namespace

Result<Uri> Uri::parse(std::string_view text) {
  return parse_with({"amqp", 5672, 5671}, text);
}

Result<Uri> Uri::parse_http(std::string_view text) {
  return parse_with({"http", 80, 443}, text);
}

Status Uri::secure(const TlsFiles& files) {
  if (!wants_tls) return {};
  const auto context = verifying_context(files, host);
  WARREN_TRY(context);
  tls = *context;
  return {};
}

std::string Uri::address() const {
  return runtime::host_and_port(host, port);
}

std::string without_logins(std::string text) {
  const std::size_t start = text.find("://");
  const std::size_t end = text.rfind('@');
  if (end != text.npos && start < end) text.replace(start, end - start, "://...");
  return text;
}

}  // namespace warren::client
