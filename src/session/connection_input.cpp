#include <utility>

#include "base/log.h"
#include "session/connection.h"
#include "session/proxy_header.h"

namespace warren::session {

std::size_t Connection::on_input(std::string_view bytes) {
  const std::size_t taken_bytes = read_input(bytes);
  inflow_.on_left_unread(bytes.size() - taken_bytes);
  ++read_count_;
  count_octets(metering::Octets::received, taken_bytes);
  return taken_bytes;
}

std::size_t Connection::read_input(std::string_view bytes) {
  last_heard_ = hub_.clock.now();
  if (is_serving() && !hub_.has_lease()) {
    pause();
    return 0;
  }
  std::size_t taken_bytes = 0;
  if (state_ == State::handshaking && !handshake_.greeted()) {
    if (awaits_proxy_header_) taken_bytes = read_proxy_preface(bytes);
    const std::string_view header = bytes.substr(taken_bytes, amqp::protocol_header.size());
    if (awaits_proxy_header_ || header.size() < amqp::protocol_header.size()) return taken_bytes;
    read_header(header);
    taken_bytes += header.size();
  }
  taken_bytes += read_frames(bytes.substr(taken_bytes));
  channels_.flush();
  return taken_bytes;
}

std::size_t Connection::read_proxy_preface(std::string_view bytes) {
  io::Endpoints ends = client_.ends;
  const Result<std::size_t> header_bytes = read_proxy_header(bytes, ends);
  if (!header_bytes) {
    log::warning("closing connection {}: {}", client_.name, header_bytes.error().message);
    hang_up();
    return bytes.size();
  }
  awaits_proxy_header_ = *header_bytes == 0;
  set_ends(ends);
  return *header_bytes;
}

void Connection::read_header(std::string_view header) {
  if (handshake_.greet(header)) return;
  log::warning("closing connection {}: it does not speak AMQP 0-9-1", client_.name);
  hang_up();
}

std::size_t Connection::read_frames(std::string_view bytes) {
  std::string_view rest = bytes;
  while (state_ != State::deaf) {
    amqp::Frame frame;
    const auto status = amqp::read_frame(rest, output_.incoming_frame_bytes_max(), frame);
    if (status == amqp::FrameStatus::incomplete) return bytes.size() - rest.size();
    if (status != amqp::FrameStatus::complete) {
      on_lost_framing(unreadable_frame(status, frame, rest, output_.frame_bytes_max()));
      break;
    }
    const std::size_t taken_bytes = on_frame(frame, rest);
    if (taken_bytes == 0) {
      pause();
      return bytes.size() - rest.size();
    }
    rest.remove_prefix(taken_bytes);
  }
  return bytes.size();
}

inline std::size_t Connection::on_frame(const amqp::Frame& frame, std::string_view input) {
  if (is_open()) {
    if (output_.congested()) return 0;
    if (frame.channel != 0 && frame.type != amqp::FrameType::heartbeat && is_known(frame)) {
      return channels_.on_frame(frame, input);
    }
    // A close must not carry publishes past an alarm.
    if (is_blocked() && frame.type == amqp::FrameType::method) return 0;
  }
  on_own_frame(frame);
  return frame.wire_bytes();
}

// No later frame can be found, so neither can the client's close-ok.
void Connection::on_lost_framing(const amqp::Error& error) {
  if (!is_serving()) return;
  fail(error, amqp::no_method);
  state_ = State::deaf;
}

void Connection::on_own_frame(const amqp::Frame& frame) {
  if (!is_known(frame)) {
    if (is_serving()) fail(unknown_frame(frame), amqp::no_method);
  } else if (frame.channel == 0 && frame.type == amqp::FrameType::method) {
    on_method(frame.payload);
  } else if (frame.channel != 0 || frame.type != amqp::FrameType::heartbeat) {
    if (is_serving()) fail(unexpected_frame(frame), amqp::no_method);
  }
}

void Connection::on_method(std::string_view payload) {
  const amqp::MethodId id = amqp::read_method_id(payload);
  if (state_ == State::failed) {
    // The two closes may have crossed.
    if (id == amqp::ConnectionClose::id) output_.send(0, amqp::ConnectionCloseOk{});
    if (id == amqp::ConnectionCloseOk::id) hang_up();
    return;
  }
  if (!is_serving()) return;
  if (id == amqp::ConnectionClose::id) {
    if (!amqp::read_method<amqp::ConnectionClose>(payload)) {
      return fail(undecodable_method(payload), id);
    }
    log::info("closing connection {} (vhost '{}', user '{}')", client_.name, client_.vhost,
              client_.user);
    return on_close();
  }
  if (state_ == State::handshaking) return on_handshake_method(payload);
  if (id != amqp::ConnectionUpdateSecret::id) {
    return fail(connection_error(amqp::ReplyCode::channel_error,
                                 "unexpected method in connection state running"),
                id);
  }
  if (!amqp::read_method<amqp::ConnectionUpdateSecret>(payload)) {
    return fail(undecodable_method(payload), id);
  }
  // A login by password never expires, so as in RabbitMQ there is nothing for a secret to renew.
  output_.send(0, amqp::ConnectionUpdateSecretOk{});
}

void Connection::on_handshake_method(std::string_view payload) {
  if (const std::optional<Handshake::Refusal> refusal = handshake_.on_method(payload)) {
    if (!refusal->login_failure) return fail(refusal->error, refusal->cause);
    return refuse_login(refusal->error, *refusal->login_failure);
  }
  if (client_.heartbeat_seconds != 0 && next_heartbeat_ == never) {
    next_heartbeat_ =
        hub_.clock.now() + Duration(std::chrono::seconds(client_.heartbeat_seconds)) / 2;
    wake_at(next_heartbeat_);
  }
  if (!handshake_.done()) return;
  state_ = State::open;
  seats_.emplace(hub_.headcount, client_);
  vhost_meters_ = hub_.meters.vhost(client_.vhost);
  hub_.count(metering::Churn::connection_created);
  deadline_ = never;
  traced_ = publishing::Firehose::is_traced(hub_.catalog(), client_.vhost);
  log::info("connection {}: user '{}' authenticated and granted access to vhost '{}'", client_.name,
            client_.user, client_.vhost);
}

// A client that has not asked to be told learns of it only from the socket closing, after a pause.
void Connection::refuse_login(const amqp::Error& error, std::string_view why) {
  log::warning("closing connection {}: {}", client_.name, why);
  enter(client_.hears_login_failures ? State::failed : State::deaf, parting_time_max);
  if (!client_.hears_login_failures) return;
  output_.send(0, amqp::ConnectionClose{error.code, amqp::reply_text(error), amqp::no_method});
}

bool Connection::admit_despite_pressure() {
  // What is left of a closed connection's input is bounded, and no more will follow.
  if (state_ == State::draining) return true;
  if (!std::exchange(publish_held_, true)) wake();
  if (hub_.blocked_reason && client_.hears_blocks && !std::exchange(told_blocked_, true)) {
    output_.send(0, amqp::ConnectionBlocked{*hub_.blocked_reason});
  }
  return false;
}

void Connection::on_blocking_changed() {
  if (std::exchange(told_blocked_, false) && is_open())
    output_.send(0, amqp::ConnectionUnblocked{});
  if (!publish_held_) return;
  // Its publish is offered again, to be taken or to meet the alarm.
  publish_held_ = false;
  wake();
}

void Connection::pause() {
  paused_ = true;
  if (is_blocked()) wake();
  output_.stream()->pause_input();
}

void Connection::resume_if_possible() {
  if (may_publish() && std::exchange(publish_held_, false) && channels_.has_frames_waiting())
    wake();
  if (!paused_ || output_.stream() == nullptr) return;
  const bool must_wait = !may_handle_input() || !inflow_.may_set_aside() || publish_held_ ||
                         inflow_.booking().is_waiting();
  if (is_serving() && must_wait) return;
  paused_ = false;
  last_heard_ = hub_.clock.now();
  output_.stream()->resume_input();
}

}  // namespace warren::session
