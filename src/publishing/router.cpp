#include "publishing/router.h"

#include <algorithm>
#include <utility>

#include "definitions/access.h"
#include "definitions/errors.h"
#include "publishing/claims.h"
#include "publishing/stored_properties.h"

namespace warren::publishing {

Router::Router(std::string user, std::string vhost)
    : user_(std::move(user)), vhost_(std::move(vhost)) {}

void Router::use(const definitions::Catalog& catalog) {
  if (&catalog == catalog_ && catalog.version() == version_) return;
  catalog_ = &catalog;
  version_ = catalog.version();
  admitted_.clear();
  routed_ = false;
}

void Router::set_reply_address(std::string address) {
  reply_address_ = std::move(address);
  routed_ = false;
}

void Router::record_in(Claims& claims) {
  claims_ = &claims;
  routed_ = false;
}

void Router::restore(Restoring restoring) {
  restoring_ = std::move(restoring);
  routed_ = false;
}

Verdict Router::route_restored(const MessageView& message) {
  const bool known = std::exchange(routed_, false);
  if (!known) {
    WARREN_TRY(definitions::check_restore_access(*catalog_, user_, vhost_));
    WARREN_TRY(admit_exchange(""));
    const definitions::Queue* queue = catalog_->queue(vhost_, restoring_->queue);
    if (queue == nullptr) return definitions::no_queue(vhost_, restoring_->queue);
    route_.queues = {queue->record.id};
  }
  if (!known || message.properties != properties_) {
    properties_ = message.properties;
    WARREN_TRY(scan_.read(properties_));
    rewritten_ = {};
    if (restoring_->as_redelivered || scan_.has_bcc() || came_redelivered(properties_)) {
      std::string stored = stored_form(scan_.properties());
      if (restoring_->as_redelivered) stored[1] |= redelivered_flag;
      rewritten_ = Bytes::copy_of(stored);
    }
  }
  routed_ = true;
  return {};
}

Verdict Router::route_anew(const MessageView& message) {
  if (restoring_) return route_restored(message);
  const bool known = std::exchange(routed_, false);
  const bool same_exchange = known && message.exchange == exchange_->record.name;
  bool same_route = same_exchange && message.routing_key == key_;
  if (!same_exchange) WARREN_TRY(admit_exchange(message.exchange));
  if (!same_route) key_ = message.routing_key;
  if (!known || message.properties != properties_) {
    const bool had_extra_keys = scan_.has_extra_keys();
    WARREN_TRY(admit_properties(message.properties));
    same_route =
        same_route && route_.depends_on_keys_only && !had_extra_keys && !scan_.has_extra_keys();
  }
  if (!same_route) {
    if (keys_restricted_) WARREN_TRY(admit_keys());
    catalog_->route(*exchange_, scan_.envelope(key_), route_);
  }
  if (claims_ != nullptr) claims_->add(exchange_->record, key_, scan_);
  routed_ = true;
  return {};
}

Verdict Router::admit_exchange(std::string_view name) {
  constexpr std::size_t admitted_max = 16;
  auto known = std::find_if(admitted_.begin(), admitted_.end(), [name](const Admitted& admitted) {
    return admitted.exchange->record.name == name;
  });
  if (known == admitted_.end()) {
    WARREN_TRY(definitions::check_access(*catalog_, user_, vhost_,
                                         definitions::ResourceKind::exchange, name,
                                         definitions::Access::write));
    const definitions::Exchange* exchange = catalog_->exchange(vhost_, name);
    if (exchange == nullptr) return definitions::no_exchange(vhost_, name);
    if (exchange->record.internal) return definitions::internal_exchange_refused(vhost_, name);
    if (admitted_.size() == admitted_max) admitted_.pop_back();
    known = admitted_.insert(
        admitted_.begin(), {exchange, catalog_->topic_permission(user_, vhost_, name) != nullptr});
  }
  exchange_ = known->exchange;
  keys_restricted_ = known->keys_restricted;
  return {};
}

// The keys of CC and BCC route as the message's own does, so they need the same permission.
Verdict Router::admit_keys() const {
  const auto admit = [this](std::string_view key) {
    return definitions::check_topic_access(*catalog_, user_, exchange_->record, key,
                                           definitions::Access::write);
  };
  WARREN_TRY(admit(key_));
  for (const std::string_view key : scan_.extra_keys()) WARREN_TRY(admit(key));
  return {};
}

Verdict Router::admit_properties(std::string_view bytes) {
  properties_ = bytes;
  rewritten_ = {};
  WARREN_TRY(scan_.read(properties_));
  const bool wants_reply = scan_.properties().reply_to == reply_queue;
  if (wants_reply && reply_address_.empty()) {
    return definitions::precondition_failed("fast reply consumer does not exist");
  }
  if (wants_reply || scan_.has_bcc() || came_redelivered(properties_)) {
    amqp::Properties properties = scan_.properties();
    if (wants_reply) properties.reply_to = reply_address_;
    rewritten_ = Bytes::copy_of(stored_form(properties));
  }
  const std::optional<std::string_view>& claimed = scan_.properties().user_id;
  return claimed ? definitions::check_user_id(*catalog_, user_, *claimed) : Verdict();
}

}  // namespace warren::publishing
