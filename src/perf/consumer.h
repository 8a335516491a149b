#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "perf/connection.h"
#include "perf/options.h"
#include "perf/tally.h"
#include "perf/topology.h"

namespace warren::perf {

// Consumes from its queues, enters each delivery in the tally and acknowledges it.
class Consumer : public Connection {
 public:
  Consumer(Poller& poller, const Options& options, const Topology& topology, std::size_t index,
           Tally& tally);

 private:
  // The delivery whose frames are arriving.
  struct Delivery {
    enum class Awaits : std::uint8_t { method, header, first_body, more_body };
    Awaits awaits = Awaits::method;
    std::size_t reader = 0;
    std::uint64_t tag = 0;
    bool redelivered = false;
    std::uint64_t bytes_left = 0;
    std::optional<Stamp> stamp;
  };

  void on_channel_open() override;
  bool on_method(amqp::MethodId id, std::string_view payload) override;
  void on_content(const amqp::Frame& frame) override;
  void on_closing() override { acknowledge(); }
  void on_deliver(std::string_view payload);
  bool take_content(const amqp::Frame& frame);
  void finish_delivery();
  void acknowledge();

  const Options& options_;
  const Topology& topology_;
  Tally& tally_;
  std::vector<std::size_t> queues_;
  std::vector<Ledger::Reader> readers_;  // One for each queue. The consumer tag is the index.
  std::size_t subscribed_ = 0;
  Delivery delivery_;
  std::uint64_t unacknowledged_ = 0;
  std::uint64_t last_tag_ = 0;
};

}  // namespace warren::perf
