#include "migrate/transfer.h"

#include <fmt/core.h>

#include <algorithm>

#include "amqp/table.h"
#include "publishing/restoring.h"

namespace warren::migrate {
namespace {

constexpr std::string_view consumer_tag = "warren-migrate";
// Messages may expire or go to others, so a source that falls silent is asked whether any are left.
constexpr Duration silence_before_count = 200ms;
constexpr Duration renewal_interval = 100ms;
// The source holds a window's messages in memory.
constexpr std::uint64_t window_bytes_max = 64 << 20;

std::string no_room(std::string_view limit) {
  return fmt::format("Warren's queue has reached its {}. Let its consumers make room", limit);
}

}  // namespace

std::string consumers_obstacle(const Job& job, bool moves_despite_consumers) {
  if (job.consumers == 0) return "";
  if (job.has_single_active_consumer) return "it has a single active consumer. Stop its consumers";
  if (moves_despite_consumers) return "";
  return "it has consumers, which would take some out of turn. Stop them, or add "
         "--despite-consumers";
}

Transfer::Transfer(const std::string& queue, Job& job, const TransferTerms& terms, Link& source,
                   Link* target, Instant now)
    : queue_(queue), job_(job), terms_(terms), source_(source), target_(target), moved_at_(now) {
  source_.listen(this);
  count_source();
  if (target_ == nullptr) return;
  target_->listen(this);
  target_tag_base_ = target_->published();
  aim_target(/*no_wait=*/false);
}

Transfer::~Transfer() {
  source_.listen(nullptr);
  if (target_ != nullptr) target_->listen(nullptr);
}

void Transfer::count_source() {
  is_counting_ = true;
  source_.send(amqp::QueueDeclare{.queue = queue_, .passive = true});
}

void Transfer::aim_target(bool no_wait) {
  using namespace publishing;
  const amqp::Table arguments{
      {restore_argument, restores_as_redelivered_ ? restore_as_redelivered : restore_as_new}};
  target_->send(amqp::QueueDeclare{
      .queue = queue_, .passive = true, .no_wait = no_wait, .arguments = arguments});
}

void Transfer::advance(Instant now) {
  if (std::exchange(has_moved_, false)) {
    moved_at_ = now;
    count_due_ = now + silence_before_count;
  }
  if (stage_ == Stage::asking && !is_counting_ && (target_ == nullptr || target_ready_)) start();
  if (stage_ == Stage::asking || stage_ == Stage::recounting || stage_ == Stage::done) return;
  send_acks();
  if (stage_ == Stage::taking) take(now);
  if (stage_ == Stage::settling) settle();
}

void Transfer::start() {
  stage_ = Stage::done;
  if (target_ == nullptr || is_winding_down_ || job_.ready == 0U) return;
  if (job_.length_max) room_ = *job_.length_max - std::min(*job_.length_max, *target_ready_);
  job_.obstacle =
      room_ == 0 ? no_room("max-length") : consumers_obstacle(job_, terms_.moves_despite_consumers);
  if (!job_.obstacle.empty()) return;

  const std::uint64_t fitting = window_bytes_max / (job_.mean_body_bytes + 1) + 1;
  window_ = Window(std::min(*job_.ready, room_), std::min<std::uint64_t>(terms_.window, fitting));
  stage_ = Stage::taking;
  count_due_ = moved_at_ + silence_before_count;
  // An auto-delete queue would go with its consumer, messages and all, so it is read by basic.get.
  if (job_.is_auto_delete) return;
  source_.send(amqp::BasicQos{.prefetch_count = static_cast<std::uint16_t>(window_.size())});
  source_.send(amqp::BasicConsume{.queue = queue_, .consumer_tag = consumer_tag});
}

void Transfer::take(Instant now) {
  if (received_ >= window_.goal() || !job_.obstacle.empty()) return stop_taking();
  if (job_.is_auto_delete) {
    for (; gets_sent_ < window_.allowed(); ++gets_sent_) {
      source_.send(amqp::BasicGet{.queue = queue_});
    }
  } else if (now >= count_due_ && !is_counting_) {
    count_due_ = now + silence_before_count;
    count_source();
  }
  // Publishing does not keep a queue from expiring, but declaring it does.
  if (job_.expires && now >= renewal_due_ && awaits_ != Awaits::body) {
    renewal_due_ = now + renewal_interval;
    aim_target(/*no_wait=*/true);
  }
}

void Transfer::stop_taking() {
  if (stage_ != Stage::taking) return;
  stage_ = job_.is_auto_delete ? Stage::settling : Stage::cancelling;
  if (!job_.is_auto_delete) source_.send(amqp::BasicCancel{.consumer_tag = consumer_tag});
}

void Transfer::wind_down() {
  is_winding_down_ = true;
  window_.wind_down();
}

void Transfer::abandon() {
  stop_taking();
  stage_ = Stage::settling;
  send_acks();
}

void Transfer::halt(std::string obstacle) {
  if (job_.obstacle.empty()) job_.obstacle = std::move(obstacle);
  stop_taking();
}

void Transfer::send_acks() {
  const bool has_consumer = !job_.is_auto_delete && stage_ != Stage::settling;
  if (!window_.advance(confirmed_, has_consumer)) return;
  source_.send(amqp::BasicAck{source_tag_base_ + window_.acked(), /*multiple=*/true});
}

// The count that follows the last ack shows that the source has taken it.
void Transfer::settle() {
  if (is_counting_ || awaits_ != Awaits::method || gets_answered_ < gets_sent_ ||
      target_tag_base_ + answered_ < target_->published()) {
    return;
  }
  for (const std::uint64_t number : late_confirms_) {
    source_.send(amqp::BasicAck{source_tag_base_ + number});
  }
  stage_ = Stage::recounting;
  count_source();
}

bool Transfer::on_source_method(amqp::MethodId id, std::string_view payload) {
  if (awaits_ != Awaits::method) return false;
  switch (id) {
    case amqp::BasicDeliver::id:
      return on_delivery<amqp::BasicDeliver>(payload);
    case amqp::BasicGetOk::id:
      ++gets_answered_;
      return on_delivery<amqp::BasicGetOk>(payload);
    case amqp::BasicGetEmpty::id:
      ++gets_answered_;
      stop_taking();
      return true;
    case amqp::QueueDeclareOk::id:
      if (const auto count = source_.read<amqp::QueueDeclareOk>(payload)) on_source_count(*count);
      return true;
    case amqp::BasicCancel::id:  // The queue was deleted or has failed. The next count tells which.
      stop_taking();
      return true;
    case amqp::BasicCancelOk::id:
      if (stage_ == Stage::cancelling) stage_ = Stage::settling;
      return true;
    default:
      return id == amqp::BasicQosOk::id || id == amqp::BasicConsumeOk::id;
  }
}

void Transfer::on_source_count(const amqp::QueueDeclareOk& count) {
  is_counting_ = false;
  job_.ready = count.message_count;
  job_.has_answered = true;
  if (stage_ == Stage::asking) job_.consumers = count.consumer_count;
  if (stage_ == Stage::recounting) {
    *job_.ready += held();
    stage_ = Stage::done;
  }
  if (count.message_count == 0) stop_taking();
}

template <class Delivery>
bool Transfer::on_delivery(std::string_view payload) {
  const auto delivery = amqp::read_method<Delivery>(payload);
  if (!delivery || stage_ == Stage::asking || stage_ >= Stage::recounting) return false;
  if (received_ == 0) source_tag_base_ = delivery->delivery_tag - 1;
  if (delivery->delivery_tag != source_tag_base_ + ++received_) return false;
  exchange_ = delivery->exchange;
  routing_key_ = delivery->routing_key;
  is_redelivered_ = delivery->redelivered;
  awaits_ = Awaits::header;
  return true;
}

bool Transfer::on_source_content(const amqp::Frame& frame) {
  has_moved_ = true;
  if (awaits_ == Awaits::header && frame.type == amqp::FrameType::header) {
    const auto header = amqp::read_content_header(frame.payload);
    if (!header) return false;
    on_header(*header);
  } else if (awaits_ == Awaits::body && frame.type == amqp::FrameType::body &&
             frame.payload.size() <= body_bytes_left_) {
    body_bytes_left_ -= frame.payload.size();
    if (is_forwarded_) target_->send_body(frame.payload);
  } else {
    return false;
  }
  awaits_ = body_bytes_left_ > 0 ? Awaits::body : Awaits::method;
  return true;
}

// Once a message must stay, so do all after it, or they would overtake it.
void Transfer::on_header(const amqp::ContentHeader& header) {
  body_bytes_left_ = header.body_bytes;
  if (std::string obstacle = obstacle_to(header); !obstacle.empty()) halt(std::move(obstacle));
  is_forwarded_ = job_.obstacle.empty();
  if (!is_forwarded_) return;
  if (std::exchange(restores_as_redelivered_, is_redelivered_) != is_redelivered_) {
    aim_target(/*no_wait=*/true);
  }
  job_.target_body_bytes += header.body_bytes;
  target_->publish({.exchange = exchange_, .routing_key = routing_key_}, header);
}

// A queue that drops its head would confirm a message too many, so its limits are kept here.
std::string Transfer::obstacle_to(const amqp::ContentHeader& header) const {
  if (header.body_bytes > terms_.message_bytes_max) {
    return fmt::format("its next message has {} bytes, and Warren's max_message_size is {}",
                       header.body_bytes, terms_.message_bytes_max);
  }
  if (!target_->fits(header)) return "its next message's properties exceed Warren's frame_max";
  if (received_ > room_) return no_room("max-length");
  if (job_.target_body_bytes + header.body_bytes > job_.body_bytes_max.value_or(UINT64_MAX)) {
    return no_room("max-length-bytes");
  }
  return "";
}

bool Transfer::on_target_method(amqp::MethodId id, std::string_view payload) {
  has_moved_ = true;
  if (id == amqp::BasicAck::id) return on_confirm<amqp::BasicAck>(payload, true);
  if (id == amqp::BasicNack::id) return on_confirm<amqp::BasicNack>(payload, false);
  const auto count = amqp::read_method<amqp::QueueDeclareOk>(payload);
  if (count) target_ready_ = count->message_count;
  return count.has_value();
}

// Warren confirms in order.
template <class Confirm>
bool Transfer::on_confirm(std::string_view payload, bool is_accepted) {
  const auto confirm = amqp::read_method<Confirm>(payload);
  const std::uint64_t next_tag = target_tag_base_ + answered_ + 1;
  if (!confirm) return false;
  const std::uint64_t tag = confirm->delivery_tag;
  if (tag < next_tag || tag > target_->published() || (!confirm->multiple && tag != next_tag))
    return false;
  const std::uint64_t before = std::exchange(answered_, tag - target_tag_base_);
  if (!is_accepted) {
    halt("Warren refused a message: its queue is full or down");
    return true;
  }
  job_.moved += answered_ - before;
  if (confirmed_ == before) {
    confirmed_ = answered_;
  } else {
    for (std::uint64_t number = before; number < answered_;) late_confirms_.push_back(++number);
  }
  return true;
}

}  // namespace warren::migrate
