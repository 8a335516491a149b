#include "perf/socket.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace warren::perf {

Status Socket::connect(const Uri& uri) {
  close();
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error = getaddrinfo(uri.host.c_str(), std::to_string(uri.port).c_str(), &hints, &found);
  if (error != 0) return Error{fmt::format("cannot find the host: {}", gai_strerror(error))};
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    Address& address = untried_.emplace_back(Address{.size = entry->ai_addrlen});
    std::memcpy(&address.storage, entry->ai_addr, address.size);
  }
  freeaddrinfo(found);
  return connect_next();
}

// With no address left, errno says why the last one failed.
Status Socket::connect_next() {
  while (!untried_.empty()) {
    const Address address = untried_.front();
    untried_.pop_front();
    descriptor_ = Descriptor(
        socket(address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!descriptor_) continue;
    const int on = 1;
    setsockopt(descriptor_.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const auto* target = reinterpret_cast<const sockaddr*>(&address.storage);
    if (::connect(descriptor_.number(), target, address.size) != 0 && errno != EINPROGRESS)
      continue;
    WARREN_TRY(poller_.add(descriptor_, watcher_));
    awaiting_room_ = false;
    return await_room(true);
  }
  return system_error("cannot connect");
}

Status Socket::finish_connecting() {
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(descriptor_.number(), SOL_SOCKET, SO_ERROR, &error, &size);
  connected_ = writable_ = error == 0;
  errno = error;
  return connected_ ? Status() : connect_next();
}

void Socket::close() {
  descriptor_ = {};
  untried_.clear();
  shared_.clear();
  connected_ = writable_ = false;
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
  const ssize_t size =
      recv(descriptor_.number(), input_.get() + input_end_, input_bytes - input_end_, 0);
  if (size == 0) return Error{"the broker hung up"};
  if (size < 0) return errno == EAGAIN ? Status() : system_error("cannot receive");
  input_end_ += size;
  return {};
}

Status Socket::flush() {
  while (writable_ && !flushed()) {
    const ssize_t size = send_some();
    if (size >= 0) {
      drop_sent(size);
    } else {
      // After a real error the socket is readable, and the broker's last words explain it best.
      writable_ = false;
    }
  }
  return descriptor_ ? await_room(!writable_) : Status();
}

ssize_t Socket::send_some() {
  constexpr std::size_t shared_max = 64;
  iovec parts[2 * shared_max + 1];
  std::size_t count = 0;
  std::size_t position = output_start_;
  for (std::size_t i = 0; i <= std::min(shared_.size(), shared_max); ++i) {
    const std::size_t end = i < shared_.size() ? shared_[i].position : output_end_;
    parts[count++] = {output_.data() + position, end - position};
    position = end;
    if (i == std::min(shared_.size(), shared_max)) break;
    parts[count++] = {const_cast<char*>(shared_[i].bytes.data()), shared_[i].bytes.size()};
  }
  const msghdr message{.msg_iov = parts, .msg_iovlen = count};
  return sendmsg(descriptor_.number(), &message, MSG_NOSIGNAL);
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
  if (flushed()) output_start_ = output_end_ = 0;
}

Status Socket::await_room(bool wanted) {
  if (std::exchange(awaiting_room_, wanted) == wanted) return {};
  return poller_.watch_output(descriptor_, watcher_, wanted);
}

}  // namespace warren::perf
