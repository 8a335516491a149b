#include "perf/publisher.h"

#include <fmt/core.h>

#include <algorithm>

#include "amqp/properties.h"
#include "base/random.h"

namespace warren::perf {
namespace {

constexpr std::size_t batch_bytes = 256 << 10;
// Below this, copying a body is cheaper than giving the kernel one more piece to gather.
constexpr std::size_t copied_body_bytes_max = 4 << 10;

}  // namespace

std::string_view BodyFrames::of_size(std::uint32_t frame_bytes_max) {
  const auto [entry, added] = by_frame_size_.try_emplace(frame_bytes_max);
  std::string& frames = entry->second;
  if (added) {
    // Random, so that a broker or file system that compresses gains nothing within a body.
    Random random(body_bytes_);
    std::string body(body_bytes_, '\0');
    for (char& byte : body) byte = static_cast<char>(random.next());
    frames.resize(amqp::content_bytes({}, body.size(), frame_bytes_max));
    amqp::write_content(frames.data(), 1, {}, body, frame_bytes_max);
    frames.erase(0, amqp::content_header_frame_bytes({}));
  }
  return frames;
}

Publisher::Publisher(Poller& poller, const Options& options, const Topology& topology,
                     std::size_t index, BodyFrames& bodies, Tally& tally)
    : Connection(poller, {options.publisher_uris, index, "publisher", options.heartbeat_seconds}),
      options_(options),
      topology_(topology),
      index_(index),
      bodies_(bodies),
      tally_(tally) {}

void Publisher::on_channel_open() {
  if (options_.confirms()) return send(amqp::ConfirmSelect{});
  begin_stream();
}

void Publisher::begin_stream() {
  const std::optional<StreamId> stream = tally_.ledger.open_stream();
  if (!stream) return fail("a run can follow at most 65536 publishing connections");
  stream_ = *stream;
  build_messages();
  set_ready();
}

void Publisher::build_messages() {
  amqp::Properties properties;
  if (options_.persistent) properties.delivery_mode = amqp::persistent_mode;
  const std::string property_bytes = properties.to_bytes();
  std::string content(amqp::content_header_frame_bytes(property_bytes), '\0');
  amqp::write_content_header(content.data(), channel,
                             {.body_bytes = options_.body_bytes, .properties = property_bytes});

  const std::string_view body = bodies_.of_size(frame_bytes_max());
  const std::size_t copied_bytes = options_.body_bytes <= copied_body_bytes_max
                                       ? body.size()
                                       : amqp::frame_head_bytes + Stamp::bytes;
  content.append(body.substr(0, copied_bytes));
  tail_ = body.substr(copied_bytes);
  stamp_from_end_ = options_.body_bytes < Stamp::bytes ? 0 : copied_bytes - amqp::frame_head_bytes;

  heads_.clear();
  for (const std::string& key : topology_.routing_keys_of(index_)) {
    std::string& head = heads_.emplace_back();
    amqp::append_method(head, channel,
                        amqp::BasicPublish{.exchange = topology_.exchange(), .routing_key = key});
    head.append(content);
  }
  batch_max_ = std::max<std::size_t>(1, batch_bytes / (heads_[0].size() + tail_.size()));
}

bool Publisher::on_method(amqp::MethodId id, std::string_view payload) {
  if (!options_.confirms()) return false;
  if (state() == State::opening) {
    if (id != amqp::ConfirmSelectOk::id) return false;
    begin_stream();
  } else if (id == amqp::BasicAck::id) {
    const auto ack = read<amqp::BasicAck>(payload);
    if (ack) on_answer(ack->delivery_tag, ack->multiple, true);
  } else if (id == amqp::BasicNack::id) {
    const auto nack = read<amqp::BasicNack>(payload);
    if (nack) on_answer(nack->delivery_tag, nack->multiple, false);
  } else {
    return false;
  }
  return true;
}

void Publisher::on_answer(std::uint64_t tag, bool multiple, bool accepted) {
  const auto count = tally_.ledger.on_answer(stream_, tag, multiple, accepted);
  if (!count) return fail(fmt::format("the broker answered tag {}, which was never sent", tag));
  unconfirmed_ -= *count;
  (accepted ? tally_.counts.confirmed : tally_.counts.nacked) += *count;
  if (!accepted) return;
  note_confirm_gap(heard_at());
  waiting_since_ = unconfirmed_ > 0 ? heard_at() : never;
}

void Publisher::note_confirm_gap(Instant now) {
  if (waiting_since_ == never) return;
  tally_.confirm_gap_max = std::max(tally_.confirm_gap_max, now - waiting_since_);
}

void Publisher::on_failed() {
  tally_.abandoned += std::exchange(unconfirmed_, 0);
}

std::uint64_t Publisher::room() const {
  if (state() != State::ready || blocked() || !socket().flushed()) return 0;
  if (!options_.confirms()) return batch_max_;
  return std::min(batch_max_, options_.unconfirmed_max - unconfirmed_);
}

// The publishers take turns in one evenly spaced schedule.
Instant Publisher::due(Instant start) const {
  const std::uint64_t turn = published_ * options_.publishers + index_;
  constexpr std::uint64_t second = Duration(1s).count();
  return start +
         Duration(turn / options_.rate * second + turn % options_.rate * second / options_.rate);
}

Instant Publisher::next_due(Instant start) const {
  if (room() == 0) return never;
  return options_.rate > 0 ? due(start) : start;
}

void Publisher::write_message(const Stamp& stamp) {
  const std::string& head = heads_[next_head_];
  if (++next_head_ == heads_.size()) next_head_ = 0;
  char* const end = amqp::wire::put_raw(socket().extend(head.size()), head);
  if (stamp_from_end_ != 0) stamp.write(end - stamp_from_end_);
  if (!tail_.empty()) socket().write_shared(tail_);
}

std::uint64_t Publisher::publish(std::uint64_t count_max, Instant start) {
  count_max = std::min(count_max, room());
  if (count_max == 0) return 0;
  const Instant now = read_clock();
  const std::uint64_t first = tally_.ledger.published(stream_);
  std::uint64_t count = 0;
  for (; count < count_max; ++count, ++published_) {
    // Latency counts from when a message should have gone, so that a stall cannot hide itself.
    const Instant sent = options_.rate > 0 ? due(start) : now;
    if (sent > now) break;
    write_message(Stamp(tally_.run, stream_, first + count, sent));
  }
  tally_.ledger.on_published(stream_, count);
  tally_.counts.published += count;
  if (options_.confirms() && count > 0) {
    unconfirmed_ += count;
    waiting_since_ = std::min(waiting_since_, now);
  }
  flush();
  return count;
}

}  // namespace warren::perf
