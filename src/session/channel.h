#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "session/client.h"
#include "session/consumers.h"
#include "session/deliveries.h"
#include "session/hub.h"
#include "session/output.h"
#include "session/publishes.h"
#include "session/topology.h"
#include "session/traffic.h"
#include "session/transaction.h"

namespace warren::session {

// How long a close-ok waits for the queues to commit what came before the close.
inline constexpr Duration closing_time_max = 5s;

inline std::uint32_t wire_count(std::uint64_t count) {
  return std::min<std::uint64_t>(count, UINT32_MAX);
}

inline bool is_settlement(amqp::MethodId id) {
  return id == amqp::BasicAck::id || id == amqp::BasicNack::id || id == amqp::BasicReject::id;
}

// One channel's life, and the way from each method to the part that handles it. A channel lasts
// until everything that it asked for has been answered, so callbacks may point at it and its parts.
class Channel {
 public:
  Channel(Connection& connection, std::uint16_t number);

  // For its connection.

  // Its frames must wait.
  bool is_busy() const { return state_ == State::open ? waits_ != 0 : state_ == State::closing; }
  bool accepts_methods() const {
    return is_open() && waits_ == 0 && !(publishes_ && publishes_->is_assembling());
  }
  // Its number is free.
  bool is_closed() const { return state_ == State::closed; }
  bool is_finished() const { return is_closed() && is_quiet() && !woken_; }

  // Returns how many bytes of `input`, which starts with the frame, it took: none if a publish must
  // wait. The input must stay where it is until `flush`.
  std::size_t on_frame(const amqp::Frame& frame, std::string_view input);
  void flush();
  void advance();
  void on_alarm(Instant now);
  void recheck_access();
  ChannelReport report(metering::Window window) const;
  ClientCounts counts() const;
  bool consumes_from(QueueId queue) const { return consumers_.reads(queue); }
  // Ends it without a word to the client.
  void abandon();

  // For its parts.

  Connection& connection() const { return connection_; }
  Hub& hub() const { return hub_; }
  const Client& client() const { return client_; }
  std::uint16_t number() const { return number_; }
  bool is_open() const { return state_ == State::open; }
  publishing::Witness witness() const {
    return {client_.vhost, client_.user, client_.name, number_};
  }

  ChannelTraffic& traffic() { return traffic_; }
  Topology& topology() { return topology_; }
  Consumers& consumers() { return consumers_; }
  Deliveries& deliveries() { return deliveries_; }
  Publishes& publishes();
  Transaction* transaction() const { return transaction_.get(); }  // Null unless in tx mode.

  template <class Method>
  void send(const Method& method) {
    if (is_open()) output_.send(number_, method);
  }
  void fail(const amqp::Error& error, amqp::MethodId cause);
  // Ask for `advance` at the end of the turn, and for `flush` at the end of the input.
  void wake();
  void flush_later();

  // Later frames wait from here until the verdict, which is blamed on the current method.
  void begin_wait() { ++waits_; }
  void end_wait(const Verdict& verdict);
  // Begins a wait, and returns the callback that ends it with the verdict of `then`. That runs even
  // if the channel has closed meanwhile; what it sends or refuses then goes nowhere.
  template <class Then>
  auto await(Then then) {
    begin_wait();
    return [this, rest = std::move(then)](const auto&... answer) { end_wait(rest(answer...)); };
  }
  // Waits until the queue has committed all that it was sent.
  void await_commit(QueueId queue);

 private:
  enum class State : std::uint8_t {
    open,
    failed,   // It has sent channel.close, and ignores frames until the close-ok.
    closing,  // It owes a close-ok.
    closed,
  };

  bool is_quiet() const { return waits_ == 0 && (!publishes_ || publishes_->all_answered()); }
  void on_method(amqp::MethodId id, std::string_view payload);
  void on_frame_after_failure(const amqp::Frame& frame);
  Verdict dispatch(amqp::MethodId id, std::string_view payload);
  template <class Method, class Part>
  static Verdict call(Part& part, std::string_view payload);
  Verdict on(const amqp::ChannelFlow& method);
  Verdict on(const amqp::ChannelClose& method);
  Verdict on(const amqp::AccessRequest& method);
  Verdict on(const amqp::TxSelect& method);
  Verdict on(const amqp::TxCommit& method);
  Verdict on(const amqp::TxRollback& method);
  void leave_open_state(State next);

  Connection& connection_;
  Hub& hub_;
  const Client& client_;
  Output& output_;
  std::uint16_t number_;
  State state_ = State::open;
  bool woken_ = false;
  bool flush_wanted_ = false;
  std::size_t waits_ = 0;
  amqp::MethodId current_method_ = amqp::no_method;
  Instant close_by_ = never;
  Instant alarm_at_ = never;
  std::optional<Headcount::Seat> seat_{
      // While it is open.
      std::in_place, hub_.headcount,
      Headcount::Key(definitions::Limit::user_channels, client_.user)};

  ChannelTraffic traffic_{connection_};
  Topology topology_{*this};
  Consumers consumers_{*this};
  Deliveries deliveries_{*this};
  std::unique_ptr<Publishes> publishes_;  // Made when first needed.
  std::unique_ptr<Transaction> transaction_;
};

}  // namespace warren::session
