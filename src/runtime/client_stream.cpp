#include "runtime/client_stream.h"

#include "base/log.h"

namespace warren::runtime {
namespace {

// A handler leaves at most one frame unconsumed, and no message may be allowed over 512 MiB.
constexpr std::size_t unconsumed_bytes_max = 544 << 20;
// Beyond this, reading into the connection's own buffer is cheaper than copying there and back.
constexpr std::size_t copied_rest_bytes_max = 16 << 10;
constexpr Duration closing_time_max = 5s;
// A brief pause still gets the input that came before a reset. A longer one would keep a dead
// client's consumers and exclusive queues alive.
constexpr Duration pause_after_reset_max = 1s;

}  // namespace

ClientStream::~ClientStream() {
  closing_ = true;
  handler_.reset();
  --open_count_;
}

void ClientStream::start(Descriptor socket, std::shared_ptr<TlsService> tls,
                         MakeHandler make_handler) {
  endpoints_ = endpoints_of(socket.get());
  if (!attach(std::move(socket))) return retire();
  await(Readiness::readable);
  make_handler_ = std::move(make_handler);
  if (!tls) return start_handler();
  start_timer(tls->options().handshake_timeout);
  tls_ = std::make_unique<ClientTls>(std::move(tls), endpoints_, loop().clock());
}

void ClientStream::start_handler() {
  handler_ = std::exchange(make_handler_, {})(*this);
  if (!handler_) close();
}

void ClientStream::commit(std::size_t size) {
  if (!closing_ && !reset_) output_.commit(size);
  flush_later();
}

void ClientStream::pause_input() {
  if (closing_ || std::exchange(paused_, true)) return;
  if (reset_) {
    start_timer(pause_after_reset_max);
  } else {
    await(Readiness::failed);
  }
}

void ClientStream::resume_input() {
  if (closing_ || !std::exchange(paused_, false)) return;
  cancel_timer();
  resumed_ = true;
  flush_later();
}

void ClientStream::close() {
  if (retired() || std::exchange(closing_, true)) return;
  start_timer(closing_time_max);
  flush_later();
}

void ClientStream::on_ready(Readiness readiness) {
  switch (readiness) {
    case Readiness::readable:
      if (closing_ || (!paused_ && !resumed_)) read_input();
      return;
    case Readiness::writable:
      socket_full_ = false;
      return flush_later();
    case Readiness::failed:
      if (pending_error(descriptor()) != 0) on_reset();
      return;
  }
}

void ClientStream::on_timer() {
  if (!closing_ && !handler_) tls_->on_handshake_timeout();
  if (!closing_) return close();
  reset_on_close(descriptor());
  retire();
}

void ClientStream::read_input() {
  const bool is_encrypted = tls_ && !closing_;
  const std::size_t wanted_bytes =
      std::min(handler_ ? handler_->input_room_bytes() : SIZE_MAX, EventLoop::read_bytes_max) +
      (is_encrypted ? 2 * TlsSession::record_bytes_max : 0);
  const bool shared = unconsumed_.size() <= copied_rest_bytes_max;
  Buffer& input = shared ? loop().read_buffer() : unconsumed_;
  if (shared) {
    input.append(std::exchange(unconsumed_, {}).view());
  } else {
    input.reserve(wanted_bytes);
  }
  const std::span<char> room = input.room().first(std::min(input.room().size(), wanted_bytes));
  const Transfer got = is_encrypted ? receive_encrypted(room) : receive(descriptor(), room);
  input.grow(got.bytes);
  if (got.bytes > 0) offer(input);
  if (shared) {
    unconsumed_.append(input.view());
    input.consume(input.size());
  }

  close_if_tls_ended();
  if (!got.ended) return await(Readiness::readable);
  input_ended_ = true;
  close();
  flush_later();
}

Transfer ClientStream::receive_encrypted(std::span<char> into) {
  const Transfer got = tls_->receive(descriptor(), into);
  if (tls_->wants_to_write()) flush_later();
  if (!handler_ && tls_->established()) {
    cancel_timer();
    start_handler();
  }
  return got;
}

// The end can arrive together with input, which a paused handler has yet to take.
void ClientStream::close_if_tls_ended() {
  if (tls_ && tls_->ended() && !paused_ && !resumed_) close();
}

void ClientStream::offer(Buffer& input) {
  if (!closing_ && !input.empty()) input.consume(handler_->on_input(input.view()));
  if (input.size() > unconsumed_bytes_max) {
    log::warning("closing the connection from {}: over {} bytes of its input make no frame",
                 host_and_port(endpoints_.peer_host, endpoints_.peer_port), unconsumed_bytes_max);
    close();
  }
  if (closing_) input.consume(input.size());
  // A buffer that has held a large frame must not stay for the few bytes that came after it.
  const bool may_lie_long = paused_ || unconsumed_.size() <= copied_rest_bytes_max;
  if (unconsumed_.empty()) {
    unconsumed_ = {};
  } else if (may_lie_long && unconsumed_.size() < unconsumed_.capacity() / 4) {
    unconsumed_.append(std::exchange(unconsumed_, {}).view());
  }
}

void ClientStream::offer_again() {
  resumed_ = false;
  if (paused_) return;
  if (!unconsumed_.empty()) loop().turn_again();
  offer(unconsumed_);
  close_if_tls_ended();
  await(Readiness::readable);
}

void ClientStream::flush() {
  if (!socket_full_) write_output();
  if (closing_) {
    continue_closing();
  } else if (resumed_) {
    offer_again();
  }
}

void ClientStream::write_output() {
  const std::size_t unsent_before = output_.size();
  const auto write = [this] {
    return tls_ ? tls_->transmit(descriptor(), output_, closing_) : output_.write_to(descriptor());
  };
  if (reset_ || write().ended) {
    output_.clear();
    on_reset();
  }
  if (!output_.empty() || (tls_ && !reset_ && tls_->wants_to_write())) {
    socket_full_ = true;
    await(Readiness::writable);
  }
  if (output_.size() < unsent_before && !closing_) {
    loop().turn_again();
    handler_->on_output_sent();
  }
}

void ClientStream::on_reset() {
  if (std::exchange(reset_, true)) return;
  if (paused_ && !closing_) start_timer(pause_after_reset_max);
}

// Closing a socket that has unread input resets it, which can destroy the last frame on its way. So
// this side says that it has finished, and reads on until the client has finished too.
void ClientStream::continue_closing() {
  if (handler_) {
    handler_.reset();
    unconsumed_ = {};
    loop().turn_again();
  }
  if (!input_ended_) await(Readiness::readable);
  if (!output_.empty() || (tls_ && !reset_ && !tls_->said_goodbye())) return;
  if (input_ended_ || reset_) return retire();
  ::shutdown(descriptor(), SHUT_WR);
}

// A loop that stops cannot linger, but it can at least leave no input unread.
void ClientStream::before_close() {
  if (!input_ended_) receive(descriptor(), loop().read_buffer().room());
}

}  // namespace warren::runtime
