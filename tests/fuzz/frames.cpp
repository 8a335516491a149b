// Clients' bytes, into a whole node. The first byte says whether it expects the PROXY protocol, and
// the rest is a script.

#include "fuzz/script.h"

namespace warren::fuzz {
namespace {

using namespace std::string_view_literals;

enum class Port : std::uint8_t { plain, proxied, count };

constexpr std::string_view proxy_headers[] = {
    "PROXY TCP4 127.0.0.1 127.0.0.2 50000 5672\r\n",
    "PROXY TCP6 ::1 2001:db8::1 50000 5672\r\n",
    "\r\n\r\n\0\r\nQUIT\n\x21\x11\0\x0c\x7f\0\0\x01\x7f\0\0\x02\xc3\x50\x16\x28"sv,
};

Inputs frames_inputs() {
  Inputs inputs;
  for (const std::string& script : sample_scripts()) inputs.push_back(tagged(Port::plain, script));
  const std::string dial = step(Step::dial, {});
  for (const std::string& handshake : sample_handshakes()) {
    inputs.push_back(tagged(Port::plain, dial + handshake));
    for (const std::string_view header : proxy_headers) {
      inputs.push_back(tagged(Port::proxied, dial + step(Step::bytes, {}, header)));
      inputs.back() += handshake;
    }
  }
  return inputs;
}

bool run_frames(std::string_view input) {
  Nodes nodes({.proxy_protocol = take_tag<Port>(input) == Port::proxied});
  nodes.form();
  const bool is_accepted = play(nodes, input);

  // Whatever the clients did, the node goes on, and has nothing of theirs left to wait for.
  WARREN_CHECK(nodes.shard(0).serving());
  bool is_idle = false;
  nodes.world().call(0, {}, [&] { nodes.shard(0).close_clients([&] { is_idle = true; }); });
  WARREN_CHECK(nodes.world().run_until([&] { return is_idle; }, 1500ms));
  return is_accepted;
}

}  // namespace

const Target frames_target{"frames", frames_inputs, run_frames};

}  // namespace warren::fuzz
