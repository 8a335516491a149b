#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "client/poller.h"
#include "client/uri.h"
#include "runtime/sockets.h"
#include "runtime/tls_session.h"

namespace warren::client {

// A non-blocking TCP or TLS client with its buffers.
class Socket {
 public:
  // The reader must be able to consume something from any input of this size.
  static constexpr std::size_t unit_bytes_max = 128 << 10;

  Socket(Poller& poller, Poller::Watcher& watcher) : poller_(poller), watcher_(watcher) {}

  // Starts to connect, trying each of the host's addresses. Output may be added at once.
  Status connect(const Uri& uri);
  void close();

  // Call it from Watcher::on_ready. Reads once.
  Status on_ready(bool readable);
  std::string_view input() const {
    return {input_.get() + input_start_, input_end_ - input_start_};
  }
  void consume(std::size_t size) { input_start_ += size; }

  // While it is, the kernel holds what arrives, and the other side soon has to wait.
  Status pause_input(bool paused);
  bool is_input_paused() const { return input_paused_; }

  // Adds `size` bytes to the output, which the caller fills in.
  char* extend(std::size_t size) {
    if (output_end_ + size > output_.size()) output_.resize(2 * (output_end_ + size));
    return output_.data() + std::exchange(output_end_, output_end_ + size);
  }
  void write(std::string_view bytes) { bytes.copy(extend(bytes.size()), bytes.size()); }
  // Adds bytes without copying them. They must outlive the socket.
  void write_shared(std::string_view bytes) { shared_.push_back({output_end_, bytes}); }
  bool flushed() const { return !has_output() && (!tls_ || tls_->output().empty()); }
  std::size_t buffered_bytes() const { return output_end_; }
  // Sends what the kernel will take.
  Status flush();

 private:
  static constexpr std::size_t input_bytes = 4 * unit_bytes_max;
  static constexpr std::size_t parts_max = 129;

  struct Shared {
    std::size_t position;  // In `output_`.
    std::string_view bytes;
  };

  Status connect_next();
  Status finish_connecting();
  Status receive();
  Status decrypt(std::size_t size);
  bool has_output() const { return output_start_ != output_end_ || !shared_.empty(); }
  std::span<iovec> gather(std::span<iovec> parts);
  void send_plain();
  void send_encrypted();
  void drop_sent(std::size_t size);
  Status await_room(bool wanted);

  Poller& poller_;
  Poller::Watcher& watcher_;
  Descriptor descriptor_;
  std::deque<runtime::SocketAddress> untried_;
  std::unique_ptr<runtime::TlsSession> tls_;
  std::string ciphertext_;
  bool connected_ = false;
  bool input_paused_ = false;
  bool awaiting_room_ = false;
  bool writable_ = false;

  std::unique_ptr<char[]> input_ = std::make_unique_for_overwrite<char[]>(input_bytes);
  std::size_t input_start_ = 0;
  std::size_t input_end_ = 0;

  std::vector<char> output_;
  std::size_t output_start_ = 0;
  std::size_t output_end_ = 0;
  std::deque<Shared> shared_;
};

}  // namespace warren::client
