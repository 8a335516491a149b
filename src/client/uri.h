#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "client/tls.h"

namespace warren::client {

struct Uri {
  std::string user = "guest";
  std::string password = "guest";
  std::string host = "localhost";
  std::uint16_t port = 5672;
  std::string vhost = "/";
  bool has_password = false;  // Whether the text gave one.
  bool wants_tls = false;
  std::shared_ptr<const runtime::TlsContext> tls;  // Set by `secure`.

  // amqp[s]://user:password@host:port/vhost, each part optional. Errors never quote the password.
  static Result<Uri> parse(std::string_view text);
  // http[s]://user:password@host:port/path. The path, without its first slash, goes to `vhost`.
  static Result<Uri> parse_http(std::string_view text);
  // Call it before connecting. It does nothing unless the scheme asks for TLS.
  Status secure(const TlsFiles& files);
  // "host:port"
  std::string address() const;
};

// For an error that may quote a command line.
std::string without_logins(std::string text);

}  // namespace warren::client
