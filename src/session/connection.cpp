#include "session/connection.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "session/channel.h"

namespace warren::session {
namespace {

constexpr std::uint64_t allowance_bytes_min = 16 << 10;
constexpr std::uint64_t allowance_bytes_max = 1 << 20;

std::string endpoint_name(std::string_view host, std::uint16_t port) {
  const bool is_ipv6 = host.find(':') != std::string_view::npos;
  return is_ipv6 ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

}  // namespace

Connection::Connection(Hub& hub, io::Stream& stream, std::uint64_t id)
    : hub_(hub),
      client_{.owner = {hub.self, id}, .connected_at = hub.clock.wall_millis()},
      inflow_(hub.input_memory, hub.large_input, [this] { wake(); }),
      output_(stream, hub.output_memory, hub.large_output,
              [this] {
                channels_.wake_all();
                wake();
              }),
      handshake_(hub, output_, client_),
      last_heard_(hub.clock.now()) {
  set_ends(stream.endpoints());
  // Under TLS the header came before the handshake, and the stream has read it.
  if (client_.ends.tls) awaits_proxy_header_ = false;
  enter(State::handshaking, hub.options.handshake_timeout);
}

void Connection::set_ends(const io::Endpoints& ends) {
  client_.ends = ends;
  client_.name = fmt::format("{} -> {}", endpoint_name(ends.peer_host, ends.peer_port),
                             endpoint_name(ends.local_host, ends.local_port));
}

Connection::~Connection() {
  hub_.alarms.erase({alarm_at_, id()});
}

void Connection::wake() {
  if (!std::exchange(woken_, true)) hub_.woken.push_back(this);
}

void Connection::wake_at(Instant when) {
  if (when >= alarm_at_) return;
  hub_.alarms.erase({alarm_at_, id()});
  alarm_at_ = when;
  hub_.alarms.emplace(when, id());
}

void Connection::on_alarm() {
  hub_.alarms.erase({std::exchange(alarm_at_, never), id()});
  channels_.on_alarm(hub_.clock.now());
  wake();
}

void Connection::enter(State state, Duration time_max) {
  state_ = state;
  give_up_seats();
  deadline_ = hub_.clock.now() + time_max;
  wake();
}

void Connection::give_up_seats() {
  if (seats_) hub_.count(metering::Churn::connection_closed);
  seats_.reset();
}

bool Connection::finished() const {
  return state_ == State::deaf && output_.stream() == nullptr && channels_.empty() &&
         queues_being_removed_ == 0 && !woken_;
}

void Connection::advance() {
  woken_ = false;
  const Instant now = hub_.clock.now();
  channels_.advance();
  advance_close();
  if (now >= deadline_) on_deadline();
  if (now >= next_heartbeat_) keep_alive(now);
  const Instant next_review = review_bookings();
  resume_if_possible();
  wake_at(std::min(
      {serve_consumers(now), next_review, probe_while_blocked(now), deadline_, next_heartbeat_}));
}

Instant Connection::review_bookings() {
  Booking& arriving = inflow_.booking();
  // A large message that was returned is still here.
  if (!output_.congested()) {
    inflow_.release_committed();
    if (paused_ || !inflow_.has_booked_message()) arriving.excuse();
  }
  const bool stopped_reading =
      output_.booking().is_in_the_way() || (arriving.is_in_the_way() && output_.congested());
  if (stopped_reading || arriving.is_in_the_way()) {
    fail(connection_error(
             amqp::ReplyCode::resource_error,
             fmt::format("the client has not gone on {} a large message for {} s, "
                         "and others are waiting for its memory",
                         stopped_reading ? "reading" : "sending", Booking::stall_time_max / 1s)),
         amqp::no_method);
  }
  return std::min(arriving.review(), output_.booking().review());
}

// A socket that is not read hides the client's hang-up, until something is written to it.
Instant Connection::probe_while_blocked(Instant now) {
  constexpr Duration probe_interval = 5s;
  if (!is_open() || !paused_ || !is_blocked()) return next_probe_ = never;
  if (next_probe_ != never && now < next_probe_) return next_probe_;
  if (next_probe_ != never && output_.unsent_bytes() == 0) {
    output_.send_bytes(amqp::heartbeat_frame);
  }
  return next_probe_ = now + probe_interval;
}

void Connection::on_output_sent() {
  const bool was_congested = output_.congested();
  const std::uint64_t sent_bytes = output_.on_sent();
  ++write_count_;
  count_octets(metering::Octets::sent, sent_bytes);
  if (was_congested) {
    last_heard_ = hub_.clock.now();
    inflow_.booking().on_moved(sent_bytes);
  }
  awaiting_room_.on_budget_freed();
  if (was_congested || !awaiting_room_.empty()) wake();
}

void Connection::await_room(Consumer& consumer) {
  awaiting_room_.join(consumer);
  wake();
}

bool Connection::make_room(std::uint64_t bytes) {
  const bool has_room = output_.make_room(bytes);
  if (output_.booking().held_bytes() != 0) wake();
  return has_room;
}

Instant Connection::serve_consumers(Instant now) {
  if (!is_open() || awaiting_room_.empty() || output_.booking().is_waiting()) return never;
  // Allowances stop well short of the limit, so that deliveries on their way are seldom turned
  // back.
  const std::uint64_t window_bytes = output_.bytes_max() / 4;
  const std::uint64_t room_bytes = window_bytes - std::min(output_.unsent_bytes(), window_bytes);
  const std::uint64_t share_bytes =
      std::clamp(window_bytes / consumer_count_, std::min(allowance_bytes_min, window_bytes),
                 allowance_bytes_max);
  return awaiting_room_.serve(now, room_bytes, [share_bytes](Consumer& consumer) {
    consumer.allow(share_bytes);
    return consumer.usual_bytes();
  });
}

void Connection::keep_alive(Instant now) {
  const Duration interval = std::chrono::seconds(client_.heartbeat_seconds);
  next_heartbeat_ = state_ == State::failed || state_ == State::deaf ? never : now + interval / 2;
  if (next_heartbeat_ == never) return;
  if (output_.unsent_bytes() == 0) output_.send_bytes(amqp::heartbeat_frame);
  // Silence proves nothing while this side is not listening, unless the client is to blame for
  // that.
  if (!is_open() || !hub_.has_lease() || (paused_ && !output_.congested())) last_heard_ = now;
  if (now - last_heard_ <= 2 * interval) return;
  log::warning("closing connection {}: missed heartbeats from client, timeout: {}s", client_.name,
               client_.heartbeat_seconds);
  hang_up();
}

void Connection::on_lease_regained() {
  const Instant now = hub_.clock.now();
  leased_since_ = last_heard_ = now;
  if (state_ == State::handshaking) deadline_ = now + hub_.options.handshake_timeout;
  if (paused_ || channels_.has_frames_waiting()) wake();
}

void Connection::on_deadline() {
  switch (state_) {
    case State::handshaking:
      if (!hub_.has_lease()) return enter(State::handshaking, hub_.options.handshake_timeout);
      if (handshake_.greeted())
        log::warning("closing connection {}: handshake timeout", client_.name);
      break;
    case State::draining:
      log::warning("closing connection {} before its last requests could be carried out",
                   client_.name);
      break;
    case State::open:
    case State::closing:
    case State::failed:
    case State::deaf:
      break;
  }
  hang_up();
}

void Connection::on_stream_gone() {
  output_.detach();
  inflow_.on_left_unread(0);
  if (state_ == State::open) {
    log::warning(
        "closing connection {} (vhost '{}', user '{}'): the client hung up without closing",
        client_.name, client_.vhost, client_.user);
    // Taking its publishes would let clients that come and go fill the node despite the alarm.
    if (is_blocked() && !channels_.has_settled_ahead()) return hang_up();
    on_close();
  } else if (state_ != State::draining) {
    hang_up();
  }
  wake();
}

void Connection::on_close() {
  // Longer than a failover takes, since giving up loses what the channels have set aside.
  constexpr Duration draining_time_max = 30s;
  enter(State::draining, draining_time_max);
}

void Connection::advance_close() {
  if (state_ == State::draining && channels_.abandon_idle()) {
    enter(State::closing, closing_time_max);
    end_channels();
  }
  if (state_ != State::closing) return;
  if ((channels_.empty() && queues_being_removed_ == 0) || hub_.clock.now() >= deadline_) {
    output_.send(0, amqp::ConnectionCloseOk{});
    // Some clients report an error if the socket closes before they have acted on the close-ok.
    enter(State::deaf, parting_time_max);
  }
}

void Connection::fail(const amqp::Error& error, amqp::MethodId cause) {
  if (!is_serving() && state_ != State::draining) return;
  const std::string text = amqp::reply_text(error);
  if (error.code == amqp::ReplyCode::connection_forced) {
    log::info("closing connection {}: {}", client_.name, text);
  } else {
    log::warning("closing connection {}: {}", client_.name, text);
  }
  enter(State::failed, parting_time_max);
  end_channels();
  output_.send(0, amqp::ConnectionClose{error.code, text, cause});
}

void Connection::force_close(std::string_view reason) {
  // A stopping node waits for its connections to end, so an idle client must not hold it up.
  constexpr Duration forced_parting_time_max = 250ms;
  if (!handshake_.greeted()) return hang_up();
  if (is_serving()) {
    fail(connection_error(amqp::ReplyCode::connection_forced, std::string(reason)),
         amqp::no_method);
  }
  if (state_ != State::failed && state_ != State::deaf) return;
  deadline_ = std::min(deadline_, hub_.clock.now() + forced_parting_time_max);
  wake();
}

void Connection::hang_up() {
  state_ = State::deaf;
  give_up_seats();
  deadline_ = never;
  end_channels();
  if (io::Stream* stream = output_.stream()) stream->close();
  wake();
}

void Connection::end_channels() {
  channels_.abandon_all();
  for (const QueueId queue : exclusive_queues_.take(hub_.catalog())) remove_queue(queue);
}

void Connection::own(QueueId queue) {
  if (state_ != State::open && state_ != State::draining) return remove_queue(queue);
  exclusive_queues_.add(queue, hub_.catalog());
}

// Through the queue itself, so that it first acts on the connection's last rejections.
void Connection::remove_queue(QueueId queue) {
  const auto removed = [this](const auto& /*outcome*/) {
    --queues_being_removed_;
    wake();
  };
  ++queues_being_removed_;
  hub_.gateway.ask(queue, queue::Question::remove,
                   [this, queue, removed](const queue::Answer& answer) {
                     if (answer.outcome != queue::Outcome::down) return removed(answer);
                     hub_.registry.submit(definitions::DeleteQueue{queue}, removed);
                   });
}

void Connection::recheck_access() {
  if (!is_serving() || client_.user.empty()) return;
  const definitions::Catalog& catalog = hub_.catalog();
  const auto close = [this](std::string reason) {
    fail(connection_error(amqp::ReplyCode::connection_forced, std::move(reason)), amqp::no_method);
  };
  const definitions::UserRecord* user = catalog.user(client_.user);
  if (user == nullptr) return close(fmt::format("user '{}' is deleted", client_.user));
  // A shard without a lease may have missed changes, and now hears only their sum.
  if (std::exchange(client_.password, user->password) != user->password && !hub_.has_lease()) {
    return close(fmt::format("user '{}' may have been deleted and added again", client_.user));
  }
  if (!is_open()) return;
  if (catalog.vhost(client_.vhost) == nullptr) {
    return close(fmt::format("vhost '{}' is deleted", client_.vhost));
  }
  if (const Verdict access = check_vhost_access(catalog, client_.user, client_.vhost); !access) {
    return close(access.error().text);
  }
  traced_ = publishing::Firehose::is_traced(catalog, client_.vhost);
  channels_.recheck_access();
}

}  // namespace warren::session
