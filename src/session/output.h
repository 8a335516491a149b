#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "amqp/method_codec.h"
#include "io/stream.h"
#include "message/batch.h"
#include "queue/terms.h"

namespace warren::session {

// Writes a connection's frames. Once the stream is gone, it drops them.
class Output {
 public:
  explicit Output(io::Stream& stream) : stream_(&stream) {}

  io::Stream* stream() const { return stream_; }
  void detach();
  std::size_t unsent_bytes() const { return stream_ != nullptr ? stream_->unsent_bytes() : 0; }

  std::size_t frame_bytes_max() const { return frame_bytes_max_; }
  void set_frame_bytes_max(std::size_t bytes) { frame_bytes_max_ = bytes; }
  // Like RabbitMQ, put up with clients that leave a frame's overhead out of their count.
  std::size_t incoming_frame_bytes_max() const {
    return frame_bytes_max_ + amqp::frame_overhead_bytes;
  }

  // The client asks and asks but does not read the answers, so its input must wait. Deliveries do
  // not count: a client may be unable to read them until it has finished a write.
  bool congested() const { return answer_bytes_ > answer_bytes_max; }
  void on_sent() { answer_bytes_ = std::min(answer_bytes_, unsent_bytes()); }

  void send_bytes(std::string_view bytes);
  template <class Method>
  void send(std::uint16_t channel, const Method& method) {
    if (stream_ == nullptr) return;
    const std::size_t size = amqp::method_frame_bytes(method);
    amqp::write_method(stream_->prepare(size).data(), channel, method);
    commit_answer(size);
  }
  // Follows a method that carries content.
  void send_content(std::uint16_t channel, const MessageView& message,
                    std::uint32_t times_returned = 0);
  // Sends a basic.deliver for each message.
  void deliver(std::uint16_t channel, std::string_view consumer_tag, std::uint64_t first_tag,
               const queue::Delivery& delivery);

 private:
  static constexpr std::size_t answer_bytes_max = 16 << 20;

  void commit_answer(std::size_t size);
  std::size_t content_bytes_max(const Batch& batch, std::uint32_t times_returned) const;
  char* write_content(char* out, std::uint16_t channel, const MessageView& message,
                      std::uint32_t times_returned) const;

  io::Stream* stream_;
  std::size_t frame_bytes_max_ = 8192;  // Until the handshake settles it.
  std::size_t answer_bytes_ = 0;
};

}  // namespace warren::session
