#include "runtime/client_tls.h"

#include <cerrno>

#include "runtime/event_loop.h"

namespace warren::runtime {
namespace {

// Encrypting no further ahead of the socket keeps a slow client's output from being held twice.
constexpr std::size_t encrypted_ahead_bytes = 256 << 10;
// Only TLS's own answers, to a client that asks on and on without reading, can reach this.
constexpr std::size_t ciphertext_bytes_max = 4 * encrypted_ahead_bytes;

// Shared by the thread's connections: each leaves it empty.
Buffer& arriving_ciphertext() {
  thread_local Buffer buffer(EventLoop::read_bytes_max);
  return buffer;
}

}  // namespace

ClientTls::ClientTls(std::shared_ptr<TlsService> service, io::Endpoints& ends,
                     const io::Clock& clock)
    : service_(std::move(service)),
      ends_(ends),
      clock_(clock),
      awaits_preface_(service_->read_preface() != nullptr) {}

Transfer ClientTls::receive(int socket, std::span<char> into) {
  Buffer& input = arriving_ciphertext();
  input.append(std::exchange(partial_preface_, {}).view());
  // The session may hold most of a record already, and nothing decrypted may stay behind in it.
  const std::size_t read_bytes =
      std::min(input.room().size(), into.size() - input.size() - TlsSession::record_bytes_max - 1);
  Transfer got = runtime::receive(socket, input.room().first(read_bytes));
  input.grow(got.bytes);
  const std::string_view ciphertext = awaits_preface_ ? skip_preface(input) : input.view();
  got.bytes = ciphertext.empty() || ended_ ? 0 : decrypt(ciphertext, into);
  input.consume(input.size());
  return got;
}

std::string_view ClientTls::skip_preface(Buffer& input) {
  const Result<std::size_t> preface_bytes = service_->read_preface()(input.view(), ends_);
  if (!preface_bytes) {
    fail(preface_bytes.error().message);
    return {};
  }
  if (*preface_bytes == 0) {
    partial_preface_.append(input.view());
    return {};
  }
  awaits_preface_ = false;
  return input.view().substr(*preface_bytes);
}

std::size_t ClientTls::decrypt(std::string_view ciphertext, std::span<char> into) {
  if (!session_) {
    context_ = service_->context();
    session_.emplace(*context_, TlsRole::answerer);
  }
  session_->feed(ciphertext);
  std::size_t size = 0;
  auto read = session_->read(into);
  for (; read && *read > 0; read = session_->read(into.subspan(size))) size += *read;
  session_->feed({});

  if (!established() && session_->established()) {
    ends_.tls = session_->peer(service_->options().login_name);
  }
  if (!read && read.error().fault == WireFault::closed) {
    ended_ = true;
  } else if (!read) {
    fail(read.error().cause);
  } else if (session_->output().size() > ciphertext_bytes_max) {
    fail("it does not read what it asks for");
  }
  return size;
}

Transfer ClientTls::transmit(int socket, OutputQueue& plaintext, bool closing) {
  while (!plaintext.empty() && session_->output().size() < encrypted_ahead_bytes) {
    const std::string_view part = plaintext.front().substr(0, TlsSession::record_bytes_max);
    if (!session_->write_record(part)) {
      fail("the session can encrypt no more");
      ::shutdown(socket, SHUT_RDWR);
      return {.ended = true, .error = EPROTO};
    }
    plaintext.drop(part.size());
  }
  if (plaintext.empty()) plaintext.clear();
  if (closing && plaintext.empty() && !std::exchange(closed_, true) && established()) {
    session_->close();
  }
  return session_ ? session_->output().write_to(socket) : Transfer{};
}

void ClientTls::on_handshake_timeout() {
  if (session_) fail("handshake timeout");
}

void ClientTls::fail(std::string_view cause) {
  if (!std::exchange(ended_, true)) service_->report_failure(ends_, cause, clock_.now());
}

}  // namespace warren::runtime
