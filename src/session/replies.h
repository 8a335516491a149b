#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "base/codec.h"
#include "io/clock.h"
#include "io/postbox.h"
#include "message/batch.h"
#include "session/names.h"

namespace warren::session {

// Direct reply-to. A requester's address names its shard, so a reply goes straight there, at most
// once and through no queue. Addresses work only within their virtual host.
class Replies {
 public:
  Replies(io::Postbox& postbox, io::Clock& clock, Names& names)
      : postbox_(postbox), clock_(clock), names_(names) {}

  static bool is_address(std::string_view name);

  // Returns the new address.
  std::string open(std::string vhost, std::function<void(const Batch&)> receive);
  void close(const std::string& address) { receivers_.erase(address); }

  // To the address in the routing key.
  void send(std::string_view vhost, const MessageView& message);
  // Asks whether an address is open. `done` runs later, and within a few seconds.
  void probe(std::string_view vhost, std::string_view address, std::function<void(bool)> done);

  void on_message(io::Address from, Decoder& decoder);
  // Gives up on overdue probes, and returns when the next one is due.
  Instant expire_probes();

 private:
  struct Receiver {
    std::string vhost;
    std::function<void(const Batch&)> receive;
  };
  struct Wait {
    Instant until;
    std::function<void(bool)> done;
  };

  const Receiver* find(std::string_view vhost, std::string_view address) const;
  void answer(std::uint64_t ticket, bool is_open);

  io::Postbox& postbox_;
  io::Clock& clock_;
  Names& names_;
  std::map<std::string, Receiver, std::less<>> receivers_;
  std::map<std::uint64_t, Wait> waits_;  // By ticket, and so by time.
  std::uint64_t next_ticket_ = 0;
};

}  // namespace warren::session
