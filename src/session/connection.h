#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "session/channels.h"
#include "session/client.h"
#include "session/consumer.h"
#include "session/handshake.h"
#include "session/hub.h"
#include "session/inflow.h"
#include "session/output.h"
#include "session/queue_set.h"

namespace warren::session {

// One client's connection. connection.cpp has its life and its timers; connection_input.cpp reads
// its frames and decides when they must wait.
class Connection {
 public:
  Connection(Hub& hub, io::Stream& stream, std::uint64_t id);
  ~Connection();

  // For the stream.

  std::size_t on_input(std::string_view bytes);
  std::size_t input_room_bytes() const { return inflow_.window_bytes(); }
  void on_output_sent();
  void on_stream_gone();

  // For the shard.

  std::uint64_t id() const { return client_.owner.connection; }
  void advance();
  void on_alarm();
  // Nothing refers to it any more.
  bool finished() const;
  void force_close(std::string_view reason);
  void recheck_access();
  void on_lease_regained();
  void on_blocking_changed();
  bool is_among(const Selection& selection) const;
  ConnectionReport report(const metering::Windows& windows) const;

  // For its channels.

  Hub& hub() const { return hub_; }
  const Client& client() const { return client_; }
  Inflow& inflow() { return inflow_; }
  Output& output() { return output_; }
  Channels& channels() { return channels_; }
  bool is_open() const { return state_ == State::open; }
  metering::VhostMeters& vhost_meters() const { return *vhost_meters_; }
  bool is_traced() const { return traced_; }

  void fail(const amqp::Error& error, amqp::MethodId cause);
  // Ask for `advance` at the end of this turn, or of a later one.
  void wake();
  void wake_at(Instant when);
  // Deletes the queue when the connection ends, or now if it has.
  void own(QueueId queue);

  bool may_handle_input() const { return hub_.has_lease() && !output_.congested(); }
  // Whether the client's input has had its chance lately.
  bool has_been_heard(Instant now) const { return hub_.has_lease() && now >= leased_since_ + 1s; }
  bool admit_publish() { return may_publish() || admit_despite_pressure(); }
  // An alarm has stopped one of its publishes.
  bool is_blocked() const { return publish_held_ && hub_.blocked_reason; }

  // The consumer gets a new allowance in its turn, once the output is short enough.
  void await_room(Consumer& consumer);
  // Whether messages of this size may be sent now.
  bool make_room(std::uint64_t bytes);
  bool has_consumers() const { return consumer_count_ != 0; }
  void count_consumers(int change) { consumer_count_ += change; }

 private:
  enum class State : std::uint8_t {
    handshaking,
    open,
    draining,  // The client has closed or gone, but its channels still have frames to handle.
    closing,   // It owes a close-ok.
    failed,    // It has sent connection.close, and ignores frames until the close-ok.
    deaf,      // Nothing more will be read. It waits for the client to hang up.
  };

  struct Seats {
    Seats(Headcount& headcount, const Client& client)
        : in_vhost(headcount, {definitions::Limit::vhost_connections, client.vhost}),
          of_user(headcount, {definitions::Limit::user_connections, client.user}) {}
    Headcount::Seat in_vhost;
    Headcount::Seat of_user;
  };

  // How long a client has to answer connection.close, or to hang up after the last word.
  static constexpr Duration parting_time_max = 3s;

  bool may_publish() const { return inflow_.may_publish() && !hub_.blocked_reason; }
  bool admit_despite_pressure();
  bool is_serving() const { return state_ == State::handshaking || state_ == State::open; }
  void set_ends(const io::Endpoints& ends);
  std::size_t read_input(std::string_view bytes);
  std::size_t read_proxy_preface(std::string_view bytes);
  void read_header(std::string_view header);
  std::size_t read_frames(std::string_view bytes);
  std::size_t on_frame(const amqp::Frame& frame, std::string_view input);
  void on_lost_framing(const amqp::Error& error);
  void on_own_frame(const amqp::Frame& frame);
  void on_method(std::string_view payload);
  void on_handshake_method(std::string_view payload);
  void refuse_login(const amqp::Error& error, std::string_view why);
  void on_close();
  void pause();
  void resume_if_possible();

  void enter(State state, Duration time_max);
  void give_up_seats();
  void count_octets(metering::Octets direction, std::uint64_t count);
  void end_channels();
  void remove_queue(QueueId queue);
  void hang_up();
  void advance_close();
  void on_deadline();
  void keep_alive(Instant now);
  Instant serve_consumers(Instant now);
  Instant review_bookings();
  Instant probe_while_blocked(Instant now);

  Hub& hub_;
  Client client_;
  Inflow inflow_;
  Output output_;
  Handshake handshake_;
  State state_ = State::handshaking;
  bool woken_ = false;
  bool paused_ = false;
  bool publish_held_ = false;
  bool told_blocked_ = false;
  bool awaits_proxy_header_ = hub_.options.proxy_protocol;
  std::optional<Seats> seats_;  // While it is open.

  Instant alarm_at_ = never;
  Instant deadline_ = never;  // Of the state.
  Instant next_heartbeat_ = never;
  Instant next_probe_ = never;
  Instant last_heard_;
  Instant leased_since_{};

  QueueSet exclusive_queues_;
  std::size_t queues_being_removed_ = 0;
  std::int64_t consumer_count_ = 0;
  Rota<Consumer> awaiting_room_;
  bool traced_ = false;

  std::shared_ptr<metering::VhostMeters> vhost_meters_;  // From the end of the handshake.
  metering::Meter<metering::Octets> octets_;
  std::uint64_t read_count_ = 0;
  std::uint64_t write_count_ = 0;

  Channels channels_{*this};
};

}  // namespace warren::session
