#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/connection.h"
#include "perf/options.h"
#include "perf/tally.h"

namespace warren::perf {

using client::Connection;
using client::Poller;
using client::read_clock;

// A connection that takes part in the load. It follows the frames of its deliveries.
class Client : public Connection {
 protected:
  struct Delivery {
    std::size_t reader = 0;
    std::uint64_t tag = 0;
    bool redelivered = false;
    std::optional<Stamp> stamp;
  };

  Client(Poller& poller, Settings settings, const Options& options, Tally& tally)
      : Connection(poller, settings), options_(options), tally_(tally) {}

  virtual void on_delivery(const Delivery& delivery) = 0;

  void forget_readers();
  // Adds a queue to those that it reads, and returns the consumer tag to use.
  std::string add_reader(std::size_t copy);
  void on_deliver(std::string_view payload);
  void begin_delivery(const Delivery& delivery);
  void on_content(const amqp::Frame& frame) override;
  // Enters the delivery in the tally. False if the run has had all that it wants.
  bool enter(const Delivery& delivery);

  const Options& options() const { return options_; }
  Tally& tally() { return tally_; }

 private:
  enum class Awaits : std::uint8_t { method, header, first_body, more_body };

  bool take_content(const amqp::Frame& frame);

  const Options& options_;
  Tally& tally_;
  std::vector<Ledger::Reader> readers_;
  Awaits awaits_ = Awaits::method;
  std::uint64_t bytes_left_ = 0;
  Delivery delivery_;
};

}  // namespace warren::perf
