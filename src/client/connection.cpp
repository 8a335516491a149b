#include "client/connection.h"

#include <fmt/format.h>

#include <algorithm>

#include "amqp/table.h"

namespace warren::client {
namespace {

// For a connection without heartbeats.
constexpr std::chrono::seconds opening_silence_max = 30s;
// Only acks that the broker never reads can pile up so far.
constexpr std::size_t buffered_bytes_max = 64 << 20;

}  // namespace

Connection::Connection(Poller& poller, Settings settings)
    : settings_(settings), socket_(poller, *this) {}

const Uri& Connection::uri() const {
  return settings_.uris[(settings_.index + attempts_ - 1) % settings_.uris.size()];
}

void Connection::open(Instant now) {
  ++attempts_;
  state_ = State::opening;
  was_ready_ = false;
  refusal_.reset();
  heard_at_ = now;
  heartbeat_due_ = never;
  if (const Status status = socket_.connect(uri()); !status) return fail(status.error().message);
  socket_.write(amqp::protocol_header);
}

void Connection::set_ready() {
  state_ = State::ready;
  was_ready_ = true;
}

void Connection::close() {
  if (state_ != State::ready) return drop();
  on_closing();
  send(amqp::ConnectionClose{.reply_text = "Goodbye"}, 0);
  state_ = State::closing;
}

void Connection::drop() {
  socket_.close();
  state_ = State::closed;
  blocked_ = false;
}

void Connection::fail(std::string_view reason) {
  failure_ = {
      fmt::format("{} {} at {}: {}", settings_.role, settings_.index + 1, uri().address(), reason)};
  state_ = State::failed;
  blocked_ = false;
  socket_.close();
  on_failed();
}

void Connection::fail_malformed(amqp::MethodId id) {
  fail(fmt::format("the broker sent a malformed {}", amqp::name_of(id)));
}

void Connection::tick(Instant now) {
  if (!active()) return;
  if (socket_.is_input_paused()) heard_at_ = now;
  const std::chrono::seconds heartbeat(settings_.heartbeat_seconds);
  const std::chrono::seconds silence_max = heartbeat > 0s ? 2 * heartbeat : opening_silence_max;
  const bool expects_input = heartbeat > 0s || state_ == State::opening;
  if (expects_input && now - heard_at_ > silence_max) {
    return fail(fmt::format("the broker was silent for {} s", silence_max.count()));
  }
  if (socket_.buffered_bytes() > buffered_bytes_max) return fail("the broker has stopped reading");
  if (now < heartbeat_due_ || !socket_.flushed()) return;
  socket_.write(amqp::heartbeat_frame);
  heartbeat_due_ = now + Duration(heartbeat) / 2;
}

void Connection::flush() {
  if (const Status status = socket_.flush(); !status) fail(status.error().message);
}

void Connection::pause_input(bool paused) {
  if (const Status status = socket_.pause_input(paused); !status) fail(status.error().message);
}

void Connection::on_ready(bool readable) {
  if (!active()) return;
  if (const Status status = socket_.on_ready(readable); !status)
    return fail(status.error().message);
  if (!readable) return;
  heard_at_ = read_clock();
  while (active()) {
    amqp::Frame frame;
    const auto status = amqp::read_frame(socket_.input(), Socket::unit_bytes_max, frame);
    if (status == amqp::FrameStatus::incomplete) return;
    if (status != amqp::FrameStatus::complete) return fail("what came back is not AMQP 0-9-1");
    socket_.consume(frame.wire_bytes());
    on_frame(frame);
  }
}

void Connection::on_frame(const amqp::Frame& frame) {
  const bool listening = frame.channel == channel && state_ != State::closing;
  if (frame.type != amqp::FrameType::method) {
    if (listening) on_content(frame);
    return;
  }
  const amqp::MethodId id = amqp::read_method_id(frame.payload);
  if (!listening || !on_method(id, frame.payload)) on_own_method(id, frame.payload);
}

void Connection::on_content(const amqp::Frame& /*frame*/) {
  fail("the broker sent content that nothing announced");
}

void Connection::on_own_method(amqp::MethodId id, std::string_view payload) {
  switch (id) {
    case amqp::ConnectionStart::id:
      return log_in(payload);
    case amqp::ConnectionTune::id:
      return tune(payload);
    case amqp::ConnectionOpenOk::id:
      return send(amqp::ChannelOpen{});
    case amqp::ChannelOpenOk::id:
      return on_channel_open();
    case amqp::ConnectionBlocked::id:
    case amqp::ConnectionUnblocked::id:
      blocked_ = id == amqp::ConnectionBlocked::id;
      return;
    case amqp::ConnectionClose::id:
      send(amqp::ConnectionCloseOk{}, 0);
      return on_close<amqp::ConnectionClose>("connection", payload);
    case amqp::ChannelClose::id:
      send(amqp::ChannelCloseOk{});
      return on_close<amqp::ChannelClose>("channel", payload);
    case amqp::ConnectionCloseOk::id:
      if (state_ == State::closing) return close();
      break;
    default:
      if (state_ == State::closing) return;
  }
  fail(fmt::format("the broker sent an unexpected method, {}/{} {}", amqp::class_number(id),
                   amqp::method_number(id), amqp::name_of(id)));
}

void Connection::log_in(std::string_view payload) {
  const auto greeting = read<amqp::ConnectionStart>(payload);
  if (!greeting) return;
  is_to_warren_ =
      greeting->server_properties.find_string("platform").value_or("").starts_with("Warren");
  const amqp::Table capabilities{{"authentication_failure_close", true},
                                 {"basic.nack", true},
                                 {"connection.blocked", true},
                                 {"consumer_cancel_notify", true},
                                 {"publisher_confirms", true}};
  const amqp::Table properties{
      {"product", fmt::format("warren {}", settings_.program)},
      {"version", WARREN_VERSION},
      {"connection_name",
       fmt::format("{} {} {}", settings_.program, settings_.role, settings_.index + 1)},
      {"capabilities", capabilities}};
  const std::string response = '\0' + uri().user + '\0' + uri().password;
  send(amqp::ConnectionStartOk{properties, "PLAIN", {response}, "en_US"}, 0);
}

void Connection::tune(std::string_view payload) {
  const auto offer = read<amqp::ConnectionTune>(payload);
  if (!offer) return;
  frame_bytes_max_ = Socket::unit_bytes_max;
  if (offer->frame_max != 0) {
    frame_bytes_max_ = std::clamp(offer->frame_max, amqp::frame_bytes_min, frame_bytes_max_);
  }
  send(amqp::ConnectionTuneOk{channel, frame_bytes_max_, settings_.heartbeat_seconds}, 0);
  send(amqp::ConnectionOpen{.virtual_host = uri().vhost}, 0);
  if (settings_.heartbeat_seconds > 0) heartbeat_due_ = heard_at_;
}

template <class Close>
void Connection::on_close(std::string_view what, std::string_view payload) {
  const auto reason = read<Close>(payload);
  if (!reason) return;
  refusal_ = reason->reply_code;
  flush();
  fail(fmt::format("the broker closed the {}: {} {:?}", what, static_cast<int>(reason->reply_code),
                   reason->reply_text));
}

}  // namespace warren::client
