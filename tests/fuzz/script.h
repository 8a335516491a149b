#pragma once

#include <string>
#include <string_view>

#include "fuzz/nodes.h"
#include "fuzz/target.h"

// What two AMQP clients do, in a form that still means something after it has been mutated. Each
// piece is a Step, a byte of `Where`, and the step's bytes.
namespace warren::fuzz {

enum class Step : std::uint8_t {
  method,   // A method frame's payload.
  content,  // Two bytes of body size, and the properties. It becomes a header and body frames.
  frame,    // A frame's type, and its payload.
  bytes,    // Sent as they are.
  wait,     // A byte, in units of `wait_unit`.
  dial,     // A new connection, in place of the client's last one. Otherwise it is logged in.
  count,
};

inline constexpr Duration wait_unit = 10ms;

struct Where {
  std::uint8_t channel = 1;  // Of 0 to 3.
  bool second_client = false;
  bool hurried = false;  // The next step does not wait for this one to take effect.

  char to_byte() const { return static_cast<char>(channel | second_client << 2 | hurried << 3); }
  static Where of_byte(std::uint8_t byte) {
    return {static_cast<std::uint8_t>(byte & 3), (byte & 4) != 0, (byte & 8) != 0};
  }
};

inline std::string step(Step kind, Where where, std::string_view bytes = {}) {
  return joined({tagged(kind, tagged(where.to_byte(), bytes))});
}

// The first client is on the first node, and the second on the last. Both hang up at the end. False
// if either was refused.
bool play(Nodes& nodes, std::string_view script);

// Between them they use every method, type of exchange and queue argument.
Inputs sample_scripts();
// Leaves persistent messages in a queue, with gaps between them.
std::string backlog_script();
// These log in by themselves.
Inputs sample_handshakes();

}  // namespace warren::fuzz
