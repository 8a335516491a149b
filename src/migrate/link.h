#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "client/connection.h"

namespace warren::migrate {

// A connection to the source or the target, which one transfer after another listens to.
class Link final : public client::Connection {
 public:
  enum class End : std::uint8_t { source, target };

  class Listener {
   public:
    virtual ~Listener() = default;
    // Each returns false for what it does not expect.
    virtual bool on_source_method(amqp::MethodId id, std::string_view payload) = 0;
    virtual bool on_source_content(const amqp::Frame& frame) = 0;
    virtual bool on_target_method(amqp::MethodId id, std::string_view payload) = 0;
  };

  // `program` and `uris` must outlive it.
  Link(client::Poller& poller, const std::vector<client::Uri>& uris, End end, std::size_t index,
       std::string_view program = "migrate");

  void listen(Listener* listener) { listener_ = listener; }

  using Connection::read;
  using Connection::send;

  // At the target. A message's header must fit a frame, and its body follows in pieces.
  bool fits(const amqp::ContentHeader& header) const;
  void publish(const amqp::BasicPublish& method, const amqp::ContentHeader& header);
  void send_body(std::string_view piece);
  // The tag under which the latest publish will be confirmed.
  std::uint64_t published() const { return published_; }
  bool is_congested() const;

 private:
  void on_channel_open() override;
  bool on_method(amqp::MethodId id, std::string_view payload) override;
  void on_content(const amqp::Frame& frame) override;

  End end_;
  Listener* listener_ = nullptr;
  std::uint64_t published_ = 0;
};

}  // namespace warren::migrate
