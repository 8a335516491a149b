#include "queue/tally.h"

#include <algorithm>

namespace warren::queue {

using metering::Traffic;

void Tally::on_committed(std::uint64_t accepted, Instant arrived_at) {
  add(Traffic::publish, accepted);
  meters_.enqueued += accepted;
  meters_.commits.add(clock_.now() - arrived_at);
}

void Tally::on_handed_out(const Delivery& delivery, Traffic way) {
  const std::uint64_t count = delivery.run.batch.count;
  last_way_ = way;
  last_was_redelivery_ = delivery.redelivered;
  add(way, count);
  if (delivery.redelivered) add(Traffic::redeliver, count);
  if (last_was_no_ack()) unsettled_no_ack_ += count;
}

void Tally::on_settled(std::uint64_t count, Settlement settlement) {
  if (settlement == Settlement::unsend) return take_back(count);
  if (settlement != Settlement::ack) return;
  const std::uint64_t automatic = std::min(count, unsettled_no_ack_);
  unsettled_no_ack_ -= automatic;
  add(Traffic::ack, count - automatic);
}

// What no client saw was not delivered. It is taken to have gone the way of the last delivery.
void Tally::take_back(std::uint64_t count) {
  const auto subtract = [&](Traffic key) { add(key, 0 - std::min(count, own_.traffic[key])); };
  subtract(last_way_);
  if (last_was_redelivery_) subtract(Traffic::redeliver);
  if (last_was_no_ack()) unsettled_no_ack_ -= std::min(count, unsettled_no_ack_);
}

bool Tally::last_was_no_ack() const {
  return last_way_ == Traffic::deliver_no_ack || last_way_ == Traffic::get_no_ack;
}

void Tally::set_lengths(std::uint64_t ready, std::uint64_t unacked) {
  const WallMillis now = clock_.wall_millis();
  meters_.set_length(own_, metering::Length::ready, ready, now);
  meters_.set_length(own_, metering::Length::unacked, unacked, now);
}

}  // namespace warren::queue
