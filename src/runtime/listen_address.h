#pragma once

#include <cstdint>
#include <string>

namespace warren::runtime {

struct ListenAddress {
  std::string host;        // An IP address or a name. Empty means every interface, IPv4 and IPv6.
  std::uint16_t port = 0;  // Zero lets the system choose.
};

}  // namespace warren::runtime
