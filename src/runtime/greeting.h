#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "base/result.h"
#include "io/network.h"
#include "runtime/wire.h"

// The first frame each way: the caller's hello, and the answer to it. Each begins with what its
// sender speaks, in a layout that no release may change.
namespace warren::runtime {

// The versions of the peer protocol that a release speaks. One covers all that nodes and the
// command line say to each other, in every layer. A release that adds a version keeps the one
// before, so that it can be rolled through a live cluster.
struct Speaks {
  std::uint32_t oldest = 1;
  std::uint32_t newest = 1;
  std::string release = WARREN_VERSION;
};

// The newest version that both speak, or else an error that names what each does.
Result<std::uint32_t> common_version(const Speaks& caller, const Speaks& node);

struct LinkHello {
  io::Address from;
  NodeId to{};
};
struct AdminHello {};
using Hello = std::variant<LinkHello, AdminHello>;

Frame hello_frame(const Hello& hello, const Speaks& caller = {});
Result<Hello> read_hello(const Frame& frame);

// The one refusal that is part of normal operation.
inline constexpr std::string_view broker_stopped_reason = "the broker is stopped";

Frame acceptance_frame(const Speaks& node = {});
Frame refusal_frame(const Error& reason);
// Returns the version that the rest of the connection is in, or else why the node refused.
Result<std::uint32_t> read_answer(const Frame& frame, const Speaks& caller = {});

}  // namespace warren::runtime
