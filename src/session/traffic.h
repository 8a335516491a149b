#pragma once

#include <cstdint>
#include <memory>

#include "definitions/catalog.h"
#include "metering/meters.h"

namespace warren::session {

class Connection;

// Counts a channel's messages: for itself, its virtual host, the exchanges and the node.
class ChannelTraffic {
 public:
  explicit ChannelTraffic(Connection& connection) : connection_(connection) {}

  void add(metering::Traffic key, std::uint64_t count);

  // For each message, and then `flush` before the catalog can change.
  void on_routed(const definitions::Exchange& exchange, std::size_t queue_count, bool mandatory) {
    if (&exchange != run_.exchange) [[unlikely]] {
      flush();
      run_.exchange = &exchange;
    }
    ++run_.published;
    run_.routed += queue_count;
    if (queue_count == 0) ++(mandatory ? run_.returned : run_.dropped);
  }
  void flush();

  bool has_published() const { return own_ && (*own_)[metering::Traffic::publish] > 0; }
  metering::Reading<metering::Traffic> read(WallMillis now, metering::Window window) const {
    return own_ ? own_->read(now, window) : metering::Reading<metering::Traffic>{};
  }

 private:
  // Neighbouring messages to one exchange.
  struct Run {
    const definitions::Exchange* exchange = nullptr;
    std::uint64_t published = 0;
    std::uint64_t routed = 0;
    std::uint64_t returned = 0;
    std::uint64_t dropped = 0;
  };

  Connection& connection_;
  Run run_;
  std::unique_ptr<metering::Meter<metering::Traffic>> own_;  // Made when first needed.
};

}  // namespace warren::session
