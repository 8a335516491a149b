#include "perf/mould.h"

#include <fmt/core.h>

#include "amqp/method_codec.h"
#include "amqp/properties.h"
#include "base/random.h"

namespace warren::perf {
namespace {

// Below this, copying a body is cheaper than giving the kernel one more piece to gather.
constexpr std::size_t copied_body_bytes_max = 4 << 10;
constexpr std::size_t correlation_id_digits = 10;
constexpr std::size_t stream_digits = 5;

void write_last_digits(char* out, std::size_t digits, std::uint64_t number) {
  for (; digits > 0; number /= 10) out[--digits] = static_cast<char>('0' + number % 10);
}

// What a framework might add after the expiration.
amqp::Properties usual_last_properties() {
  return {.message_id = "6f1c2a9e-4b7d-4e0a-9c35-d81b7f2e6a40",
          .timestamp = 1'700'000'000,
          .type = "orders.created",
          .app_id = "warren perf"};
}

amqp::Table with_extra_headers(amqp::Table headers, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const std::string name = fmt::format("context-{}", i);
    if (i % 2 == 0) {
      headers.set(name, "4bf92f3577b34da6");
    } else {
      headers.set(name, static_cast<std::int64_t>(i));
    }
  }
  return headers;
}

void write_frame_by_frame(std::string_view frames, Socket& socket) {
  amqp::Frame frame;
  while (amqp::read_frame(frames, SIZE_MAX, frame) == amqp::FrameStatus::complete) {
    socket.write(frames.substr(0, frame.wire_bytes()));
    frames.remove_prefix(frame.wire_bytes());
    // The publisher flushes again, and reports an error then.
    static_cast<void>(socket.flush());
  }
}

}  // namespace

Mould::Mould(const Options& options, std::string_view exchange,
             const std::vector<Address>& addresses, std::string_view reply_to,
             std::string_view body_frames)
    : options_(&options) {
  const std::string_view copied =
      options.body_bytes <= copied_body_bytes_max
          ? body_frames
          : body_frames.substr(0, amqp::frame_head_bytes + Stamp::bytes);
  tail_ = body_frames.substr(copied.size());
  if (options.body_bytes >= Stamp::bytes) stamp_at_ = copied.size() - amqp::frame_head_bytes;

  // Properties are added from the last to the first, so the latest is always at the front.
  amqp::Properties properties;
  if (options.extra_headers > 0) properties = usual_last_properties();
  const auto front_at = [&] {
    return properties.to_bytes().size() - amqp::no_properties.size() + sizeof amqp::frame_end +
           copied.size();
  };
  const std::string expiration = std::to_string(2 * options.expiration_ms);
  const std::string correlation_id(correlation_id_digits, '0');
  if (options.expiration_ms > 0) {
    properties.expiration = expiration;
    expiration_digits_ = expiration.size();
    expiration_at_ = front_at() - 1;  // After its length.
  }
  if (!reply_to.empty()) properties.reply_to = reply_to;
  if (options.correlation_ids) {
    properties.correlation_id = correlation_id;
    correlation_id_at_ = front_at() - 1;
  }
  if (options.priority_max > 0) {
    properties.priority = 0;
    priority_at_ = front_at();
  }
  if (options.persistent) properties.delivery_mode = amqp::persistent_mode;
  if (options.extra_headers > 0) {
    properties.content_encoding = "utf-8";
    properties.content_type = "application/json";
  }

  for (const Address& address : addresses) {
    const amqp::Table headers = with_extra_headers(address.headers, options.extra_headers);
    if (headers != amqp::Table()) properties.headers = headers.view();
    const std::string bytes = properties.to_bytes();
    std::string header(amqp::content_header_frame_bytes(bytes), '\0');
    amqp::write_content_header(header.data(), 1,
                               {.body_bytes = options.body_bytes, .properties = bytes});
    std::string& head = heads_.emplace_back();
    amqp::append_method(head, 1,
                        amqp::BasicPublish{.exchange = exchange, .routing_key = address.key});
    head.append(header).append(copied);
  }
  if (options.unique_keys) key_offset_ = heads_[0].find(addresses[0].key);
}

void Mould::cast(const Stamp& stamp, Socket& socket) {
  const std::string& head = heads_[next_head_];
  if (++next_head_ == heads_.size()) next_head_ = 0;
  if (options_->split_writes) {
    whole_.assign(head).append(tail_);
    fill_in(stamp, whole_.data(), whole_.data() + head.size());
    return write_frame_by_frame(whole_, socket);
  }
  char* const start = socket.extend(head.size());
  fill_in(stamp, start, amqp::wire::put_raw(start, head));
  if (!tail_.empty()) socket.write_shared(tail_);
}

void Mould::fill_in(const Stamp& stamp, char* start, char* end) const {
  if (key_offset_ != 0) {
    write_last_digits(start + key_offset_, stream_digits, static_cast<unsigned>(stamp.stream()));
    write_last_digits(start + key_offset_ + stream_digits, unique_word.size() - stream_digits,
                      stamp.sequence());
  }
  if (stamp_at_ != 0) stamp.write(end - stamp_at_);
  if (priority_at_ != 0)
    amqp::wire::put(end - priority_at_, stamp.priority(options_->priority_max));
  if (correlation_id_at_ != 0) {
    write_last_digits(end - correlation_id_at_, correlation_id_digits, stamp.sequence());
  }
  if (expiration_at_ != 0) {
    const std::uint64_t least = options_->expiration_ms;
    write_last_digits(end - expiration_at_, expiration_digits_,
                      least + Random(~stamp.sequence()).below(least + 1));
  }
}

}  // namespace warren::perf
