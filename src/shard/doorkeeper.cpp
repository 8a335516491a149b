#include "shard/doorkeeper.h"

#include <algorithm>
#include <utility>

namespace warren::shard {
namespace {

// How long clients are kept waiting without a lease before they are sent to another node.
constexpr Duration pause_max = 5s;

}  // namespace

Instant Doorkeeper::review(Instant now, Instant serving_until, bool is_drained) {
  if (is_closed_) return never;
  if (now < serving_until) {
    give_up_at_ = never;
    has_clients_ = true;
    // In this order, the shard never seems to have stopped serving.
    if (is_drained) set_drained(true);
    set_admitting(!is_drained);
    set_drained(is_drained);
    return serving_until;
  }
  if (!has_clients_) return never;
  give_up_at_ = std::min(give_up_at_, now + pause_max);
  if (now < give_up_at_) return give_up_at_;
  send_clients_away("this node has lost touch with the majority of its cluster");
  return never;
}

void Doorkeeper::close() {
  is_closed_ = true;
  send_clients_away("broker forced connection closure with reason 'shutdown'");
}

void Doorkeeper::send_clients_away(std::string_view reason) {
  set_drained(false);
  set_admitting(false);
  has_clients_ = false;
  sessions_.close_all(reason);
}

void Doorkeeper::set_drained(bool is_drained) {
  if (std::exchange(is_drained_, is_drained) != is_drained)
    listener_.on_drained(shard_, is_drained);
}

void Doorkeeper::set_admitting(bool is_admitting) {
  if (std::exchange(is_admitting_, is_admitting) != is_admitting)
    listener_.on_admitting(shard_, is_admitting);
}

}  // namespace warren::shard
