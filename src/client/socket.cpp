#include "client/socket.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace warren::client {

Status Socket::connect(const Uri& uri) {
  close();
  if (uri.wants_tls) {
    if (!uri.tls) return Error{"TLS has not been set up"};
    tls_ = std::make_unique<runtime::TlsSession>(*uri.tls, runtime::TlsRole::caller,
                                                 runtime::is_ip_address(uri.host) ? "" : uri.host);
    // With the rest of a record that came earlier, its plaintext still fits the input.
    ciphertext_.resize(unit_bytes_max - 2 * runtime::TlsSession::record_bytes_max);
  }
  const auto addresses = runtime::resolve(uri.host, uri.port);
  WARREN_TRY(addresses);
  untried_.assign(addresses->begin(), addresses->end());
  return connect_next();
}

// With no address left, errno says why the last one failed.
Status Socket::connect_next() {
  while (!untried_.empty()) {
    auto connecting = runtime::begin_connect(untried_.front());
    untried_.pop_front();
    if (!connecting) {
      errno = connecting.error();
      continue;
    }
    descriptor_ = std::move(*connecting);
    WARREN_TRY(poller_.add(descriptor_, watcher_));
    awaiting_room_ = false;
    return await_room(true);
  }
  return system_error("cannot connect");
}

Status Socket::finish_connecting() {
  const int error = runtime::pending_error(descriptor_.get());
  connected_ = writable_ = error == 0;
  errno = error;
  return connected_ ? Status() : connect_next();
}

void Socket::close() {
  descriptor_ = {};
  untried_.clear();
  shared_.clear();
  tls_.reset();
  connected_ = writable_ = input_paused_ = false;
  input_start_ = input_end_ = output_start_ = output_end_ = 0;
}

Status Socket::on_ready(bool readable) {
  if (!connected_) return finish_connecting();
  writable_ = true;
  return readable ? receive() : Status();
}

Status Socket::receive() {
  if (input_start_ == input_end_ || input_bytes - input_start_ < 2 * unit_bytes_max) {
    std::memmove(input_.get(), input_.get() + input_start_, input_end_ - input_start_);
    input_end_ -= std::exchange(input_start_, 0);
  }
  const runtime::Transfer got = runtime::receive(
      descriptor_.get(), tls_ ? std::span(ciphertext_)
                              : std::span(input_.get() + input_end_, input_bytes - input_end_));
  if (got.ended) {
    errno = got.error;
    return got.error == 0 ? Error{"the broker hung up"} : system_error("cannot receive");
  }
  if (tls_) return decrypt(got.bytes);
  input_end_ += got.bytes;
  return {};
}

Status Socket::decrypt(std::size_t size) {
  tls_->feed({ciphertext_.data(), size});
  const std::size_t end_before = input_end_;
  while (true) {
    const auto read = tls_->read({input_.get() + input_end_, input_bytes - input_end_});
    // The broker's last words come first. Its hanging up is seen on the next read.
    if (!read) return input_end_ > end_before ? Status() : Error{read.error().cause};
    if (*read == 0) return {};
    input_end_ += *read;
  }
}

// After a real error the socket is readable, and the broker's last words explain it best.
Status Socket::flush() {
  tls_ ? send_encrypted() : send_plain();
  return descriptor_ ? await_room(!writable_) : Status();
}

void Socket::send_plain() {
  while (writable_ && has_output()) {
    iovec parts[parts_max];
    const std::size_t size = runtime::transmit(descriptor_.get(), gather(parts)).bytes;
    drop_sent(size);
    writable_ = size > 0;
  }
}

void Socket::send_encrypted() {
  while (writable_) {
    if (tls_->output().empty() && tls_->established()) {
      iovec parts[parts_max];
      std::size_t size = 0;
      for (const iovec& part : gather(parts)) {
        const std::size_t taken = std::min(part.iov_len, input_bytes - size);
        tls_->write({static_cast<const char*>(part.iov_base), taken});
        size += taken;
      }
      tls_->seal();
      drop_sent(size);
    }
    if (tls_->output().empty()) return;
    writable_ = tls_->output().write_to(descriptor_.get()).bytes > 0;
  }
}

// The start of the output, in order.
std::span<iovec> Socket::gather(std::span<iovec> parts) {
  const std::size_t shared_count = std::min(shared_.size(), parts.size() / 2);
  std::size_t count = 0;
  std::size_t position = output_start_;
  for (std::size_t i = 0; i <= shared_count; ++i) {
    const std::size_t end = i < shared_.size() ? shared_[i].position : output_end_;
    parts[count++] = {output_.data() + position, end - position};
    position = end;
    if (i == shared_count) break;
    parts[count++] = {const_cast<char*>(shared_[i].bytes.data()), shared_[i].bytes.size()};
  }
  return parts.first(count);
}

void Socket::drop_sent(std::size_t size) {
  while (size > 0) {
    const std::size_t end = shared_.empty() ? output_end_ : shared_.front().position;
    const std::size_t owned = std::min(size, end - output_start_);
    output_start_ += owned;
    size -= owned;
    if (size == 0) break;
    std::string_view& bytes = shared_.front().bytes;
    const std::size_t shared = std::min(size, bytes.size());
    bytes.remove_prefix(shared);
    size -= shared;
    if (bytes.empty()) shared_.pop_front();
  }
  if (!has_output()) output_start_ = output_end_ = 0;
}

Status Socket::await_room(bool wanted) {
  if (std::exchange(awaiting_room_, wanted) == wanted) return {};
  return poller_.watch(descriptor_, watcher_, !input_paused_, wanted);
}

Status Socket::pause_input(bool paused) {
  if (!descriptor_ || std::exchange(input_paused_, paused) == paused) return {};
  return poller_.watch(descriptor_, watcher_, !paused, awaiting_room_);
}

}  // namespace warren::client
