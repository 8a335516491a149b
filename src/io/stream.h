#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace warren::io {

// What a TLS handshake has settled.
struct TlsPeer {
  std::string protocol;  // "tlsv1.3"
  std::string cipher;
  // These three come from a verified certificate, or not at all.
  std::string subject;
  std::string issuer;
  std::string login_name;
  // Why `login_name` is empty, if it is.
  std::string login_problem = "the client presented no verified certificate";
};

struct Endpoints {
  std::string peer_host;
  std::uint16_t peer_port = 0;
  std::string local_host;
  std::uint16_t local_port = 0;
  bool loopback = false;
  std::optional<TlsPeer> tls = std::nullopt;
};

// A client's connection, as its protocol handler sees it. No call runs the handler at once.
class Stream {
 public:
  virtual ~Stream() = default;
  virtual const Endpoints& endpoints() const = 0;

  // Room for at least `size` more bytes of output, valid until `commit` says how many were used.
  // All that is committed in one turn goes out in one write, after Actor::end_turn.
  virtual std::span<char> prepare(std::size_t size) = 0;
  virtual void commit(std::size_t size) = 0;
  // Committed bytes that the socket has not taken yet.
  virtual std::size_t unsent_bytes() const = 0;

  // While paused the socket is not read, so TCP pushes back on the client. Resuming offers the
  // unconsumed input again, also when nothing new has come.
  virtual void pause_input() = 0;
  virtual void resume_input() = 0;
  // Sends what is committed, for a bounded time, and closes. Then the handler is destroyed.
  virtual void close() = 0;
};

// Owned by its stream, which destroys it when either side has closed, and before the loop's actor.
// All input that arrived before the client closed is offered first, even across pauses.
class StreamHandler {
 public:
  virtual ~StreamHandler() = default;
  // Returns how many bytes it consumed; the rest is offered again, with whatever follows it.
  virtual std::size_t on_input(std::string_view bytes) = 0;
  // About how much the next read should bring at most. Never zero.
  virtual std::size_t input_room_bytes() const { return SIZE_MAX; }
  // The socket has taken some output, so `unsent_bytes` has fallen.
  virtual void on_output_sent() = 0;
};

}  // namespace warren::io
