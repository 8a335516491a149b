#pragma once

#include <string_view>

#include "base/time.h"
#include "session/sessions.h"
#include "shard/shard.h"

namespace warren::shard {

// Decides when a shard admits clients and when it sends them away, and tells the node.
class Doorkeeper {
 public:
  Doorkeeper(ShardIndex shard, session::Sessions& sessions, ShardListener& listener)
      : shard_(shard), sessions_(sessions), listener_(listener) {}

  // Returns when to call it again.
  Instant review(Instant now, Instant serving_until, bool is_drained);
  // For good.
  void close();

 private:
  void send_clients_away(std::string_view reason);
  void set_drained(bool is_drained);
  void set_admitting(bool is_admitting);

  const ShardIndex shard_;
  session::Sessions& sessions_;
  ShardListener& listener_;
  Instant give_up_at_ = never;
  bool is_admitting_ = false;
  bool is_drained_ = false;
  bool has_clients_ = false;
  bool is_closed_ = false;
};

}  // namespace warren::shard
