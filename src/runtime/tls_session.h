#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "runtime/buffer.h"
#include "runtime/output_queue.h"

struct ssl_ctx_st;
struct ssl_st;

namespace warren::runtime {

enum class WireFault : std::uint8_t {
  closed,  // By the other side, or by the network.
  wrong_cookie,
  foreign,  // What arrived is not this protocol.
};

struct WireError {
  WireFault fault{};
  std::string cause;
};

// TLS 1.3 with a key derived from the cookie, and no certificates. Any thread may make sessions
// from it, and it must outlive them.
class TlsContext {
 public:
  static Result<std::unique_ptr<TlsContext>> create(std::string_view cookie);
  ~TlsContext();

 private:
  friend class TlsSession;
  friend struct TlsCallbacks;

  ssl_ctx_st* context_ = nullptr;
  std::array<unsigned char, 32> key_{};
};

enum class TlsRole : std::uint8_t { caller, answerer };

// One end of a TLS connection, between memory buffers, so that one system call moves many records.
class TlsSession {
 public:
  TlsSession(const TlsContext& context, TlsRole role);
  TlsSession(const TlsSession&) = delete;
  TlsSession& operator=(const TlsSession&) = delete;
  ~TlsSession();

  // True once the other side has proved that it has the cookie.
  bool established() const { return established_; }

  // `ciphertext` must stay valid until `read` has returned zero.
  void feed(std::string_view ciphertext) { input_ = ciphertext; }
  // Also advances the handshake. Returns zero once all that was fed is used up.
  Result<std::size_t, WireError> read(std::span<char> into);

  // Only once established. Small pieces share a record, which `seal` ends.
  void write(std::string_view plaintext);
  void seal();
  OutputQueue& output() { return output_; }
  const OutputQueue& output() const { return output_; }

 private:
  friend struct TlsCallbacks;

  Result<void, WireError> advance_handshake();
  void write_record(std::string_view plaintext);

  const TlsContext& context_;
  ssl_st* ssl_;
  std::string_view input_;
  bool starved_ = false;  // OpenSSL asked for more input than there was.
  bool established_ = false;
  Buffer open_record_;
  std::uint32_t records_under_key_ = 0;
  OutputQueue output_;
};

}  // namespace warren::runtime
