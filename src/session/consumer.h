#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "amqp/table.h"
#include "queue/gateway.h"
#include "session/rota.h"

namespace warren::session {

class Channel;

// One basic.consume. It takes what its prefetch, its channel's, and the room in its connection's
// output allow, and asks for more by taking its turn in the rota of whichever it shares.
class Consumer final : public queue::ConsumerListener, public RotaPlace {
 public:
  struct Settings {
    std::string tag;
    QueueId queue{};
    std::string queue_name;
    bool no_ack = false;
    bool no_wait = false;
    std::uint16_t prefetch = 0;  // Zero for no limit.
    amqp::Table arguments;
  };

  // The channel waits until the queue has answered.
  Consumer(Channel& channel, Settings settings, queue::ConsumerTerms terms);

  queue::ConsumerId id() const { return id_; }
  const Settings& settings() const { return settings_; }
  bool is_active() const { return is_active_; }
  bool is_exclusive() const { return is_exclusive_; }
  // The size of its last delivery, as a guess at the next.
  std::uint64_t usual_count() const { return usual_count_; }
  std::uint64_t usual_bytes() const { return usual_bytes_; }

  void want_more();
  void allow(std::uint64_t bytes);
  void on_settled(std::uint64_t count);
  // Destroy it afterwards.
  void cancel(std::function<void()> done);

  void on_started(queue::Outcome outcome) override;
  std::uint32_t on_delivery(const queue::Delivery& delivery) override;
  void on_ended() override;
  void on_standby(bool is_standing_by) override { is_active_ = !is_standing_by; }

 private:
  std::uint64_t own_credit() const;
  std::uint64_t credit() const;
  std::uint32_t take(queue::Delivery delivery, std::uint64_t room_bytes);

  Channel& channel_;
  Settings settings_;
  queue::ConsumerId id_{};
  bool is_exclusive_;
  bool started_ = false;
  bool is_active_ = true;
  std::uint64_t held_ = 0;
  std::uint64_t usual_count_ = 0;
  std::uint64_t usual_bytes_ = 0;
};

}  // namespace warren::session
