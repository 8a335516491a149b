#include "runtime/greeting.h"

#include <fmt/core.h>

#include "base/codec.h"

namespace warren::runtime {

Frame hello_frame(const Hello& hello, std::uint32_t version) {
  return {.fields = encoded(version) + encoded(hello)};
}

Result<Hello> read_hello(const Frame& frame) {
  Decoder decoder{std::string_view(frame.fields)};
  std::uint32_t version = 0;
  decoder(version);
  if (decoder.ok() && version != peer_protocol_version) {
    return Error{fmt::format(
        "the caller speaks peer protocol version {}, but this node (Warren {}) speaks version {}",
        version, WARREN_VERSION, peer_protocol_version)};
  }
  const auto hello = decoded<Hello>(decoder.rest());
  if (!hello) return Error{"the hello is malformed"};
  return *hello;
}

}  // namespace warren::runtime
