#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

#include "base/result.h"
#include "io/network.h"
#include "runtime/wire.h"

// The first frame each way: the caller's hello, and the answer to it.
namespace warren::runtime {

// Covers all that nodes and the command line say to each other, in every layer.
inline constexpr std::uint32_t peer_protocol_version = 1;

struct LinkHello {
  io::Address from;
  NodeId to{};
};
struct AdminHello {};
using Hello = std::variant<LinkHello, AdminHello>;

Frame hello_frame(const Hello& hello, std::uint32_t version = peer_protocol_version);
Result<Hello> read_hello(const Frame& frame);

// The one refusal that is part of normal operation.
inline constexpr std::string_view broker_stopped_reason = "the broker is stopped";

// An answer holds the reason for a refusal, or nothing.
inline Frame acceptance_frame() {
  return {};
}
inline Frame refusal_frame(const Error& reason) {
  return {.fields = reason.message};
}
inline Status read_answer(const Frame& frame) {
  return frame.fields.empty() ? Status() : Error{frame.fields};
}

}  // namespace warren::runtime
