#include "runtime/greeting.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/codec.h"

namespace warren::runtime {
namespace {

// The release's name is cut, so that a refusal which quotes it still fits in an answer.
std::string describe_speaker(const Speaks& speaks) {
  const std::string versions = speaks.oldest == speaks.newest
                                   ? fmt::format("version {}", speaks.newest)
                                   : fmt::format("versions {} to {}", speaks.oldest, speaks.newest);
  return fmt::format("(Warren {}) speaks {}", speaks.release.substr(0, 32), versions);
}

}  // namespace

Result<std::uint32_t> common_version(const Speaks& caller, const Speaks& node) {
  const std::uint32_t version = std::min(caller.newest, node.newest);
  if (version >= std::max(caller.oldest, node.oldest)) return version;
  return Error{fmt::format("no peer protocol in common: the caller {}, and the node {}",
                           describe_speaker(caller), describe_speaker(node))};
}

Frame hello_frame(const Hello& hello, const Speaks& caller) {
  return {.fields = encoded(caller) + encoded(hello)};
}

Result<Hello> read_hello(const Frame& frame) {
  Decoder decoder{std::string_view(frame.fields)};
  Speaks caller;
  decoder(caller);
  if (decoder.ok()) WARREN_TRY(common_version(caller, {}));
  Hello hello;
  decoder(hello);  // A later release may append to it.
  if (!decoder.ok()) return Error{"the hello is malformed"};
  return hello;
}

Frame acceptance_frame(const Speaks& node) {
  return {.fields = encoded(node)};
}

Frame refusal_frame(const Error& reason) {
  return {.fields = encoded(Speaks{}) + reason.message};
}

Result<std::uint32_t> read_answer(const Frame& frame, const Speaks& caller) {
  Decoder decoder{std::string_view(frame.fields)};
  Speaks node;
  decoder(node);
  if (!decoder.ok()) return Error{"the answer is malformed"};
  if (!decoder.at_end()) return Error{std::string(decoder.rest())};
  return common_version(caller, node);
}

}  // namespace warren::runtime
