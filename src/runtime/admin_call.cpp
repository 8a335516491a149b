#include "runtime/admin_call.h"

#include <fmt/core.h>

#include "runtime/blocking_wire.h"
#include "runtime/greeting.h"

namespace warren::runtime {

Result<std::string, CallError> call(const std::string& host, std::uint16_t port,
                                    std::string_view cookie, std::string_view request,
                                    Duration timeout) {
  const auto tls = TlsContext::create(cookie);
  if (!tls) return CallError{CallFailure::refused, tls.error().message};
  BlockingWire wire(**tls, host, port, timeout);
  if (request.size() > admin_bytes_max) {
    return wire.failure(CallFailure::refused,
                        fmt::format("the request is over {} MiB", admin_bytes_max >> 20));
  }
  WARREN_TRY(wire.connect());

  const auto answer = wire.exchange(hello_frame(AdminHello{}));
  WARREN_TRY(answer);
  if (const auto accepted = read_answer(*answer); !accepted) {
    return wire.failure(CallFailure::refused, accepted.error().message);
  }
  auto response = wire.exchange({.fields = std::string(request)});
  WARREN_TRY(response);
  return std::move(response->fields);
}

}  // namespace warren::runtime
