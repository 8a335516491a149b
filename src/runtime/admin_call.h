#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace warren::runtime {

// The most that a request or a response may hold.
inline constexpr std::size_t admin_bytes_max = std::size_t{256} << 20;

enum class CallFailure : std::uint8_t {
  unreachable,   // The name did not resolve, or nothing accepted the connection.
  wrong_cookie,  // The node has another cookie.
  refused,  // It is no Warren node, speaks another protocol version, or the request is too big.
  timed_out,
  broken,  // The connection ended before the response, so the request may have taken effect.
};

struct CallError {
  CallFailure failure{};
  std::string message;  // Names the host, the port and the cause.
};

// Sends one request to a node's peer port and blocks until its response, starting no event loop. A
// `timeout` of Duration::max() waits for ever.
Result<std::string, CallError> call(const std::string& host, std::uint16_t port,
                                    std::string_view cookie, std::string_view request,
                                    Duration timeout);

}  // namespace warren::runtime
