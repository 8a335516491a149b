#pragma once

#include <cstdint>
#include <string>

#include "io/clock.h"
#include "metering/meters.h"
#include "queue/terms.h"

namespace warren::queue {

// Counts one primary's traffic, a batch at a time.
class Tally {
 public:
  Tally(metering::Meters& meters, const io::Clock& clock, QueueId queue, const std::string& vhost)
      : meters_(meters), clock_(clock), own_(meters.queue(queue, vhost)) {}

  void on_committed(std::uint64_t accepted, Instant arrived_at);
  void on_handed_out(const Delivery& delivery, metering::Traffic way);
  void on_get_empty() { add(metering::Traffic::get_empty, 1); }
  void on_settled(std::uint64_t count, Settlement settlement);
  void set_lengths(std::uint64_t ready, std::uint64_t unacked);

  const metering::QueueMeters& meters() const { return own_; }
  std::uint64_t memory_bytes() const {
    return sizeof(*this) + sizeof(own_) + own_.traffic.history_bytes() +
           own_.lengths.history_bytes();
  }

 private:
  void add(metering::Traffic key, std::uint64_t change) {
    own_.traffic.add(key, change, clock_.wall_millis());
  }
  void take_back(std::uint64_t count);
  bool last_was_no_ack() const;

  metering::Meters& meters_;
  const io::Clock& clock_;
  metering::QueueMeters& own_;
  // Gateways settle no-ack deliveries too, and those are not acks.
  std::uint64_t unsettled_no_ack_ = 0;
  metering::Traffic last_way_ = metering::Traffic::deliver;
  bool last_was_redelivery_ = false;
};

}  // namespace warren::queue
