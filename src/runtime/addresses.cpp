#include "runtime/addresses.h"

#include <netdb.h>

#include "runtime/sockets.h"

namespace warren::runtime {

Result<std::set<std::string>> addresses_of(const std::string& host) {
  auto found = resolve(host, 0);
  WARREN_TRY(found);
  std::set<std::string> addresses;
  for (SocketAddress& address : *found) {
    char text[NI_MAXHOST];
    if (::getnameinfo(address.get(), address.size, text, sizeof text, nullptr, 0, NI_NUMERICHOST) ==
        0) {
      addresses.insert(text);
    }
  }
  return addresses;
}

}  // namespace warren::runtime
