#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "client/connection.h"
#include "perf/options.h"

namespace warren::perf {

using client::Connection;
using client::Poller;
using client::read_clock;

// What an exchange routes a message by.
struct Address {
  std::string key;
  amqp::Table headers;
  friend bool operator==(const Address&, const Address&) = default;
};

// With unique keys, a publisher fills in this word at the start of each key.
inline constexpr std::string_view unique_word = "00000000000000000000";

// The queues, exchange and bindings of a run, and who uses which.
class Topology {
 public:
  // `run_id` names what lasts only as long as the run.
  Topology(const Options& options, std::uint64_t run_id);

  std::string queue(std::size_t index) const;
  // Where the messages of that queue end up: there, or in its dead-letter queue.
  std::string final_queue(std::size_t index) const;
  std::string exchange() const;
  // A publisher sends to its addresses in turn.
  std::vector<Address> addresses_of(std::size_t publisher) const;
  std::vector<std::size_t> queues_of(std::size_t consumer) const;

  // Method frames for channel 1.
  std::vector<std::string> set_up() const;
  std::vector<std::string> clean_up() const;

 private:
  std::size_t binding_count() const;
  Address binding(std::size_t index) const;
  Address address_matching(std::size_t binding) const;
  void declare(std::size_t index, std::vector<std::string>& requests) const;

  const Options& options_;
  std::string name_;
};

// Sends requests one by one, each after the answer to the last, and closes.
class Errand : public Connection {
 public:
  Errand(Poller& poller, const Options& options, std::vector<std::string> requests);

  // The sum of the depths of the queues that it declared.
  std::uint64_t messages_found() const { return messages_found_; }
  Duration elapsed() const { return finished_at_ - started_at_; }

 private:
  void on_channel_open() override;
  bool on_method(amqp::MethodId id, std::string_view payload) override;
  void send_next();

  std::vector<std::string> requests_;
  std::size_t sent_ = 0;
  std::uint64_t messages_found_ = 0;
  Instant started_at_;
  Instant finished_at_;
};

}  // namespace warren::perf
