#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "definitions/catalog.h"
#include "message/batch.h"
#include "publishing/restoring.h"
#include "publishing/scan.h"

namespace warren::publishing {

class Claims;

// The pseudo-queue of direct reply-to.
inline constexpr std::string_view reply_queue = "amq.rabbitmq.reply-to";

// Checks and routes one publisher's messages. It repeats only the work that the difference from the
// previous message calls for, so a run of like messages costs three comparisons each.
class Router {
 public:
  Router(std::string user, std::string vhost);
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;

  // Call it before `route`, and again whenever the catalog may have changed.
  void use(const definitions::Catalog& catalog);
  // What a reply-to of `reply_queue` is to become. While it is empty, such a message is refused.
  void set_reply_address(std::string address);
  // From now on, the rights that messages rely on are added to `claims`.
  void record_in(Claims& claims);
  // From now on, every message goes to that queue alone, as it is.
  void restore(Restoring restoring);

  Verdict route(const MessageView& message) {
    if (routed_ && message.routing_key == key_ && message.properties == properties_ &&
        message.exchange == exchange_->record.name) {
      return {};
    }
    return route_anew(message);
  }

  // These describe the last message that was routed.
  const definitions::Exchange& exchange() const { return *exchange_; }
  std::span<const QueueId> queues() const { return route_.queues; }
  const Handling& handling() const { return scan_.handling(); }
  // Empty unless the message is to be queued with other properties than it came with.
  const Bytes& rewritten_properties() const { return rewritten_; }

 private:
  Verdict route_anew(const MessageView& message);
  Verdict route_restored(const MessageView& message);
  Verdict admit_exchange(std::string_view name);
  Verdict admit_keys() const;
  Verdict admit_properties(std::string_view bytes);

  std::string user_;
  std::string vhost_;
  std::string reply_address_;
  const definitions::Catalog* catalog_ = nullptr;
  std::uint64_t version_ = 0;
  Claims* claims_ = nullptr;
  std::optional<Restoring> restoring_;

  struct Admitted {
    const definitions::Exchange* exchange = nullptr;
    bool keys_restricted = false;
  };
  std::vector<Admitted> admitted_;  // The last few that the user may write to.

  bool routed_ = false;  // Whether the fields below hold the last message and its route.
  const definitions::Exchange* exchange_ = nullptr;
  bool keys_restricted_ = false;
  std::string key_;
  std::string properties_;
  Scan scan_;  // Of `properties_`.
  Bytes rewritten_;
  definitions::Route route_;
};

}  // namespace warren::publishing
