#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "perf/client.h"
#include "perf/topology.h"

namespace warren::perf {

// Takes messages from its queues, and does its job with each.
class Consumer : public Client {
 public:
  enum class Job : std::uint8_t {
    count,   // Enters it in the tally and acknowledges it.
    reject,  // Sends it on to the dead-letter queue.
    reply,   // Sends it back to its publisher and acknowledges it.
  };

  Consumer(Poller& poller, const Options& options, const Topology& topology, std::size_t index,
           Job job, Tally& tally);

  // Call it at each tick.
  void settle_if_slow();

 private:
  void on_channel_open() override;
  bool on_method(amqp::MethodId id, std::string_view payload) override;
  void on_content(const amqp::Frame& frame) override;
  void on_delivery(const Delivery& delivery) override;
  void on_closing() override { settle(); }
  void get_next();
  std::size_t on_get_answered();
  void echo(const amqp::Frame& frame);
  void settle();

  Job job_;
  bool is_slow_;
  std::vector<std::size_t> queues_;
  std::vector<std::string> names_;
  std::size_t subscribed_ = 0;
  std::uint64_t gets_sent_ = 0;
  std::uint64_t gets_answered_ = 0;
  std::uint64_t unsettled_ = 0;
  std::uint64_t last_tag_ = 0;
};

}  // namespace warren::perf
