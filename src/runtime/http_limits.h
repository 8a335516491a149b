#pragma once

#include <cstddef>
#include <cstdint>

#include "base/time.h"

namespace warren::runtime {

struct HttpLimits {
  static constexpr std::size_t head_bytes_max = 32 << 10;
  // A larger body, or one of unknown size, is read only once the handler has seen the rest.
  static constexpr std::size_t unpreviewed_body_bytes_max = 64 << 10;
  static constexpr std::size_t connections_max = 512;  // On one port.
  // The previewed bodies that one port holds come to at most this many of the largest.
  static constexpr std::size_t full_bodies_max = 4;
  static constexpr Duration answer_timeout = 60s;

  std::uint32_t body_bytes_max = 32 << 20;
  Duration request_timeout = 10s;  // For a whole request, but for a previewed body.
  Duration idle_timeout = 60s;     // Between requests, and while a body or an answer stands still.
};

}  // namespace warren::runtime
