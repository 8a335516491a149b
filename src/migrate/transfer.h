#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "migrate/job.h"
#include "migrate/link.h"
#include "migrate/window.h"

namespace warren::migrate {

struct TransferTerms {
  std::uint16_t window = 0;
  std::uint64_t message_bytes_max = 0;
  bool moves_despite_consumers = false;
};

// Why the queue's consumers keep its messages from being moved. Empty if they do not.
std::string consumers_obstacle(const Job& job, bool moves_despite_consumers);

// Moves the messages that one queue holds when it starts. Frames pass through as they come, so no
// message is ever held whole. Without a target it only counts them.
class Transfer final : private Link::Listener {
 public:
  Transfer(const std::string& queue, Job& job, const TransferTerms& terms, Link& source,
           Link* target, Instant now);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() override;

  // Call it after each round of input.
  void advance(Instant now);
  // Finishes the messages that are on their way, and takes no more.
  void wind_down();
  // The target is lost: acks what it has confirmed. The source must then be closed.
  void abandon();

  bool is_done() const { return stage_ == Stage::done; }
  // Once done: how many messages the source is owed. Closing it gives them back in their order.
  std::uint64_t held() const { return received_ - window_.acked() - late_confirms_.size(); }
  Instant moved_at() const { return moved_at_; }

 private:
  enum class Stage : std::uint8_t { asking, taking, cancelling, settling, recounting, done };
  enum class Awaits : std::uint8_t { method, header, body };

  bool on_source_method(amqp::MethodId id, std::string_view payload) override;
  bool on_source_content(const amqp::Frame& frame) override;
  bool on_target_method(amqp::MethodId id, std::string_view payload) override;

  void count_source();
  void on_source_count(const amqp::QueueDeclareOk& count);
  void aim_target(bool no_wait);
  void start();
  template <class Delivery>
  bool on_delivery(std::string_view payload);
  void on_header(const amqp::ContentHeader& header);
  std::string obstacle_to(const amqp::ContentHeader& header) const;
  template <class Confirm>
  bool on_confirm(std::string_view payload, bool is_accepted);
  void halt(std::string obstacle);
  void take(Instant now);
  void stop_taking();
  void send_acks();
  void settle();

  const std::string& queue_;
  Job& job_;
  const TransferTerms& terms_;
  Link& source_;
  Link* target_;
  Stage stage_ = Stage::asking;
  bool is_winding_down_ = false;
  bool is_counting_ = false;  // The source has been asked for its count.
  std::optional<std::uint64_t> target_ready_;
  std::uint64_t room_ = UINT64_MAX;  // For messages, under the target's max-length.
  bool has_moved_ = false;           // Since the last `advance`.
  Instant moved_at_;
  Instant count_due_;
  Instant renewal_due_;

  Window window_;
  std::uint64_t gets_sent_ = 0;
  std::uint64_t gets_answered_ = 0;
  std::uint64_t received_ = 0;
  std::uint64_t source_tag_base_ = 0;  // Tags go on from one queue to the next.
  std::uint64_t target_tag_base_ = 0;
  std::uint64_t answered_ = 0;
  std::uint64_t confirmed_ = 0;               // Up to the first that was refused.
  std::vector<std::uint64_t> late_confirms_;  // Those after it, counted from one.

  // The message that is passing through.
  Awaits awaits_ = Awaits::method;
  std::string exchange_;
  std::string routing_key_;
  bool is_redelivered_ = false;
  bool restores_as_redelivered_ = false;
  bool is_forwarded_ = false;
  std::uint64_t body_bytes_left_ = 0;
};

}  // namespace warren::migrate
