#include "migrate/link.h"

namespace warren::migrate {

Link::Link(client::Poller& poller, const std::vector<client::Uri>& uris, End end, std::size_t index,
           std::string_view program)
    : Connection(poller, {.uris = uris,
                          .index = index,
                          .role = end == End::source ? "source" : "target",
                          .heartbeat_seconds = 30,
                          .program = program}),
      end_(end) {}

void Link::on_channel_open() {
  published_ = 0;
  if (end_ == End::source) return set_ready();
  // RabbitMQ would pass over the argument that asks for restoring, and route each message anew.
  if (!is_to_warren()) return fail("that is not Warren");
  send(amqp::ConfirmSelect{});
}

bool Link::on_method(amqp::MethodId id, std::string_view payload) {
  if (id == amqp::ConfirmSelectOk::id && state() == State::opening) {
    set_ready();
    return true;
  }
  if (listener_ == nullptr) return false;
  return end_ == End::source ? listener_->on_source_method(id, payload)
                             : listener_->on_target_method(id, payload);
}

void Link::on_content(const amqp::Frame& frame) {
  if (end_ == End::source && listener_ != nullptr && listener_->on_source_content(frame)) return;
  fail("the broker sent content that is malformed or out of place");
}

bool Link::fits(const amqp::ContentHeader& header) const {
  return amqp::content_header_frame_bytes(header.properties) <= frame_bytes_max();
}

void Link::publish(const amqp::BasicPublish& method, const amqp::ContentHeader& header) {
  ++published_;
  send(method);
  amqp::write_content_header(socket().extend(amqp::content_header_frame_bytes(header.properties)),
                             channel, header);
}

void Link::send_body(std::string_view piece) {
  while (!piece.empty()) {
    const std::string_view part = piece.substr(0, frame_bytes_max() - amqp::frame_overhead_bytes);
    amqp::write_frame(socket().extend(part.size() + amqp::frame_overhead_bytes),
                      amqp::FrameType::body, channel, part);
    piece.remove_prefix(part.size());
  }
}

bool Link::is_congested() const {
  constexpr std::size_t unsent_bytes_max = 1 << 20;
  return socket().buffered_bytes() > unsent_bytes_max;
}

}  // namespace warren::migrate
