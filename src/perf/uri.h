#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace warren::perf {

struct Uri {
  std::string user = "guest";
  std::string password = "guest";
  std::string host = "localhost";
  std::uint16_t port = 5672;
  std::string vhost = "/";

  // amqp://user:password@host:port/vhost, each part optional. Errors never quote the password.
  static Result<Uri> parse(std::string_view text);
  // "host:port"
  std::string address() const;
};

}  // namespace warren::perf
