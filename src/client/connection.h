#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "amqp/method_codec.h"
#include "client/poller.h"
#include "client/socket.h"
#include "client/uri.h"

namespace warren::client {

// An AMQP connection with one channel. It logs in, keeps up heartbeats and reports why it ended;
// subclasses use the channel.
class Connection : private Poller::Watcher {
 public:
  enum class State : std::uint8_t { closed, opening, ready, closing, failed };

  struct Settings {
    const std::vector<Uri>& uris;
    std::size_t index;  // Chooses the first URI; each later attempt takes the next.
    std::string_view role;
    std::uint16_t heartbeat_seconds;
    std::string_view program = "perf";  // With the role, it names the connection at the broker.
  };

  Connection(Poller& poller, Settings settings);

  void open(Instant now);
  // Says goodbye. The state is `closed` once the broker has handled everything sent before.
  void close();
  // Hangs up without a word.
  void drop();
  // Call it a few times a second.
  void tick(Instant now);
  void flush();
  // While it is, nothing is read, and the broker is not expected to be heard.
  void pause_input(bool paused);

  State state() const { return state_; }
  bool was_ready() const { return was_ready_; }
  bool blocked() const { return blocked_; }
  // Why the state is, or last was, `failed`.
  const Error& failure() const { return failure_; }
  // The broker's code, if it was the broker that closed the channel or the connection.
  std::optional<amqp::ReplyCode> refusal() const { return refusal_; }
  // Known once the broker has greeted.
  bool is_to_warren() const { return is_to_warren_; }

 protected:
  static constexpr std::uint16_t channel = 1;

  // The subclass prepares the channel and then calls `set_ready`.
  virtual void on_channel_open() = 0;
  // False for a method that the subclass does not expect.
  virtual bool on_method(amqp::MethodId id, std::string_view payload) = 0;
  virtual void on_content(const amqp::Frame& frame);
  virtual void on_closing() {}
  virtual void on_failed() {}

  void set_ready();
  void fail(std::string_view reason);

  template <class Method>
  void send(const Method& method, std::uint16_t on_channel = channel) {
    amqp::write_method(socket_.extend(amqp::method_frame_bytes(method)), on_channel, method);
  }
  // Fails the connection if the method is malformed.
  template <class Method>
  std::optional<Method> read(std::string_view payload) {
    std::optional<Method> method = amqp::read_method<Method>(payload);
    if (!method) fail_malformed(Method::id);
    return method;
  }

  Socket& socket() { return socket_; }
  const Socket& socket() const { return socket_; }
  std::uint32_t frame_bytes_max() const { return frame_bytes_max_; }
  // When the input that is being handled was read.
  Instant heard_at() const { return heard_at_; }

 private:
  bool active() const { return state_ != State::closed && state_ != State::failed; }
  const Uri& uri() const;
  void on_ready(bool readable) override;
  void on_frame(const amqp::Frame& frame);
  void on_own_method(amqp::MethodId id, std::string_view payload);
  void log_in(std::string_view payload);
  void tune(std::string_view payload);
  template <class Close>
  void on_close(std::string_view what, std::string_view payload);
  void fail_malformed(amqp::MethodId id);

  Settings settings_;
  Socket socket_;
  State state_ = State::closed;
  std::size_t attempts_ = 0;
  bool was_ready_ = false;
  bool blocked_ = false;
  bool is_to_warren_ = false;
  Error failure_;
  std::optional<amqp::ReplyCode> refusal_;
  std::uint32_t frame_bytes_max_ = Socket::unit_bytes_max;
  Instant heard_at_;
  Instant heartbeat_due_ = never;
};

}  // namespace warren::client
