#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <string>
#include <thread>

#include "amqp/frame.h"
#include "client/poller.h"

namespace warren::perf {

using client::Descriptor;
using client::read_clock;

// The least broker that `warren perf` can load: one queue on a loopback port, with chosen faults.
class Relay {
 public:
  enum class Fate : std::uint8_t {
    deliver,
    drop,
    repeat,
    swap_with_next,
    nack,
    ignore,
    hang_up,
    refuse
  };

  // `fate_of` gets each publish's number, from 0, on the relay's thread.
  explicit Relay(std::function<Fate(std::uint64_t)> fate_of);
  ~Relay();

  std::string uri() const { return "amqp://127.0.0.1:" + std::to_string(port_); }

 private:
  struct Client {
    Descriptor socket;
    std::string input;
    std::string output;
    bool greeted = false;
    bool confirms = false;
    bool consumes = false;
    bool ended = false;
    std::uint64_t tag = 0;
    std::uint64_t body_bytes = 0;
    std::string body;
  };

  void serve();
  void receive(Client& client);
  void on_method(Client& client, std::string_view payload);
  void on_content(Client& client, const amqp::Frame& frame);
  void on_message(Client& client);
  void transmit(Client& client);

  std::function<Fate(std::uint64_t)> fate_of_;
  Descriptor listener_;
  std::uint16_t port_ = 0;
  std::list<Client> clients_;
  std::deque<std::string> queue_;
  std::string held_;
  std::uint64_t published_ = 0;
  std::thread thread_;
};

}  // namespace warren::perf
