#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "amqp/method_codec.h"
#include "base/fifo.h"
#include "base/share.h"
#include "io/stream.h"
#include "message/batch.h"
#include "queue/terms.h"
#include "session/booking.h"

namespace warren::session {

// Writes a connection's frames. Once the stream is gone, it drops them.
class Output {
 public:
  // `on_turn` ends a wait that `make_room` began.
  Output(io::Stream& stream, Share& share, BookingPool& pool, std::function<void()> on_turn)
      : stream_(&stream), stake_(share), booking_(pool, std::move(on_turn)) {}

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
  bool congested() const { return congested_; }
  // Returns how much the socket has taken since the last call.
  std::uint64_t on_sent();

  // How long deliveries may make the output. It shrinks while the shard's outputs fill up.
  std::uint64_t bytes_max() const { return stake_.share().portion_bytes(slack_bytes, 8 << 20); }
  std::uint64_t room_bytes() const { return bytes_max() - std::min(bytes_max(), unsent_bytes()); }
  // Whether messages of this size may be sent now. Those well beyond the room take turns.
  bool make_room(std::uint64_t bytes);
  Booking& booking() { return booking_; }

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
  static constexpr std::uint64_t slack_bytes = 8 << 10;

  struct Booked {
    std::uint64_t until_sent_bytes;
    std::uint64_t bytes;
  };

  void commit_answer(std::size_t size);
  std::size_t commit_frames(std::uint16_t channel, const MessageView& message,
                            std::uint32_t times_returned);
  void recount();
  std::size_t content_bytes_max(const Batch& batch, std::uint32_t times_returned) const;
  char* write_content(char* out, std::uint16_t channel, const MessageView& message,
                      std::uint32_t times_returned) const;

  io::Stream* stream_;
  std::size_t frame_bytes_max_ = 8192;  // Until the handshake settles it.
  std::size_t answer_bytes_ = 0;
  bool congested_ = false;
  std::uint64_t counted_bytes_ = 0;  // What was unsent at the last count.
  std::uint64_t sent_bytes_ = 0;
  Share::Stake stake_;
  Booking booking_;
  Fifo<Booked> booked_;
};

}  // namespace warren::session
