#pragma once

#include <memory>
#include <optional>

#include "io/clock.h"
#include "runtime/tls_service.h"
#include "runtime/tls_session.h"

namespace warren::runtime {

// Stands between a ClientStream and its socket. While nothing is on its way, it holds no buffer.
class ClientTls {
 public:
  // Gives `ends` what a proxy's preface and the handshake reveal.
  ClientTls(std::shared_ptr<TlsService> service, io::Endpoints& ends, const io::Clock& clock);

  bool established() const { return ends_.tls.has_value(); }
  // The client has said that it has finished, or the session has failed.
  bool ended() const { return ended_; }
  bool wants_to_write() const { return session_ && !session_->output().empty(); }
  // True once the socket has taken the last of what there is to say.
  bool said_goodbye() const { return closed_ && !wants_to_write(); }

  // Reads the socket once and decrypts all that came, into at least 32 KiB of room.
  Transfer receive(int socket, std::span<char> into);
  // Encrypts the start of `plaintext` and writes once. If `closing`, close_notify follows its end.
  Transfer transmit(int socket, OutputQueue& plaintext, bool closing);
  void on_handshake_timeout();

 private:
  // Returns what follows the preface, which is nothing until all of it has come.
  std::string_view skip_preface(Buffer& input);
  std::size_t decrypt(std::string_view ciphertext, std::span<char> into);
  void fail(std::string_view cause);

  const std::shared_ptr<TlsService> service_;
  io::Endpoints& ends_;
  const io::Clock& clock_;
  bool awaits_preface_;
  Buffer partial_preface_;
  // From the handshake's first byte, so that a health check costs nothing.
  std::shared_ptr<const TlsContext> context_;
  std::optional<TlsSession> session_;
  bool ended_ = false;
  bool closed_ = false;
};

}  // namespace warren::runtime
