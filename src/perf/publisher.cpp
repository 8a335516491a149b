#include "perf/publisher.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/random.h"

namespace warren::perf {
namespace {

constexpr std::size_t batch_bytes = 256 << 10;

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
    : Client(poller, {options.publisher_uris, index, "publisher", options.heartbeat_seconds},
             options, tally),
      topology_(topology),
      index_(index),
      bodies_(bodies) {}

void Publisher::on_channel_open() {
  if (options().transactions) return send(amqp::TxSelect{});
  if (options().confirms()) return send(amqp::ConfirmSelect{});
  on_mode_selected();
}

void Publisher::on_mode_selected() {
  switch (options().replies) {
    case Replies::none:
      return begin_stream();
    case Replies::queue:
      return send(amqp::QueueDeclare{.exclusive = true});
    case Replies::direct:
      return consume_replies("amq.rabbitmq.reply-to");
  }
}

void Publisher::consume_replies(std::string_view queue) {
  reply_to_ = queue;
  send(amqp::BasicConsume{.queue = queue, .consumer_tag = add_reader(0), .no_ack = true});
}

void Publisher::begin_stream() {
  const std::optional<StreamId> stream = tally().ledger.open_stream();
  if (!stream) return fail("a run can follow at most 65536 publishing connections");
  stream_ = *stream;
  mould_ = Mould(options(), topology_.exchange(), topology_.addresses_of(index_), reply_to_,
                 bodies_.of_size(frame_bytes_max()));
  batch_max_ = std::max<std::size_t>(1, batch_bytes / mould_.message_bytes());
  set_ready();
}

bool Publisher::on_opening_method(amqp::MethodId id, std::string_view payload) {
  switch (id) {
    case amqp::ConfirmSelectOk::id:
    case amqp::TxSelectOk::id:
      on_mode_selected();
      return true;
    case amqp::QueueDeclareOk::id:
      if (const auto declared = read<amqp::QueueDeclareOk>(payload))
        consume_replies(declared->queue);
      return true;
    case amqp::BasicConsumeOk::id:
      begin_stream();
      return true;
    default:
      return false;
  }
}

bool Publisher::on_method(amqp::MethodId id, std::string_view payload) {
  if (state() == State::opening) return on_opening_method(id, payload);
  if (id == amqp::BasicDeliver::id) {
    on_deliver(payload);
    return true;
  }
  if (!options().confirms()) return false;
  if (id == amqp::TxCommitOk::id) {
    on_answer(0, true, true);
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
  const auto count = tally().ledger.on_answer(stream_, tag, multiple, accepted);
  if (!count) return fail(fmt::format("the broker answered tag {}, which was never sent", tag));
  unconfirmed_ -= *count;
  (accepted ? tally().counts.confirmed : tally().counts.nacked) += *count;
  if (!accepted) return;
  note_confirm_gap(heard_at());
  waiting_since_ = unconfirmed_ > 0 ? heard_at() : never;
}

void Publisher::note_confirm_gap(Instant now) {
  if (waiting_since_ == never) return;
  tally().confirm_gap_max = std::max(tally().confirm_gap_max, now - waiting_since_);
}

void Publisher::on_failed() {
  tally().abandoned += std::exchange(unconfirmed_, 0);
}

std::uint64_t Publisher::room() const {
  if (state() != State::ready || blocked() || !socket().flushed()) return 0;
  if (!options().confirms()) return batch_max_;
  if (options().transactions) return unconfirmed_ == 0 ? options().unconfirmed_max : 0;
  return std::min(batch_max_, options().unconfirmed_max - unconfirmed_);
}

// The publishers take turns in one evenly spaced schedule.
Instant Publisher::due(Instant start) const {
  const std::uint64_t turn = published_ * options().publishers + index_;
  constexpr std::uint64_t second = Duration(1s).count();
  return start +
         Duration(turn / options().rate * second + turn % options().rate * second / options().rate);
}

Instant Publisher::next_due(Instant start) const {
  if (room() == 0) return never;
  return options().rate > 0 ? due(start) : start;
}

std::uint64_t Publisher::publish(std::uint64_t count_max, Instant start) {
  count_max = std::min(count_max, room());
  if (count_max == 0) return 0;
  const Instant now = read_clock();
  const std::uint64_t first = tally().ledger.published(stream_);
  std::uint64_t count = 0;
  for (; count < count_max; ++count, ++published_) {
    // Latency counts from when a message should have gone, so that a stall cannot hide itself.
    const Instant sent = options().rate > 0 ? due(start) : now;
    if (sent > now) break;
    mould_.cast(Stamp(tally().run, stream_, first + count, sent), socket());
  }
  tally().ledger.on_published(stream_, count);
  tally().counts.published += count;
  if (options().confirms() && count > 0) {
    if (options().transactions) send(amqp::TxCommit{});
    unconfirmed_ += count;
    waiting_since_ = std::min(waiting_since_, now);
  }
  flush();
  return count;
}

}  // namespace warren::perf
