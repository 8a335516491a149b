#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "perf/client.h"
#include "perf/mould.h"
#include "perf/topology.h"

namespace warren::perf {

// The body frames of a message, made once for each frame size and shared by all publishers.
class BodyFrames {
 public:
  explicit BodyFrames(std::size_t body_bytes) : body_bytes_(body_bytes) {}
  std::string_view of_size(std::uint32_t frame_bytes_max);

 private:
  std::size_t body_bytes_;
  std::map<std::uint32_t, std::string> by_frame_size_;
};

// Publishes one stream of messages, and follows their confirms and replies.
class Publisher : public Client {
 public:
  Publisher(Poller& poller, const Options& options, const Topology& topology, std::size_t index,
            BodyFrames& bodies, Tally& tally);

  // Sends one batch of at most `count_max` messages, and returns how many. A rate counts from
  // `start`.
  std::uint64_t publish(std::uint64_t count_max, Instant start);
  // When `publish` will have something to send: `never` while it waits for the broker.
  Instant next_due(Instant start) const;
  // Counts the wait for a confirm that has not come yet.
  void note_confirm_gap(Instant now);

 private:
  void on_channel_open() override;
  bool on_method(amqp::MethodId id, std::string_view payload) override;
  void on_failed() override;
  void on_delivery(const Delivery& reply) override { enter(reply); }
  bool on_opening_method(amqp::MethodId id, std::string_view payload);
  void on_mode_selected();
  void consume_replies(std::string_view queue);
  void begin_stream();
  void on_answer(std::uint64_t tag, bool multiple, bool accepted);
  std::uint64_t room() const;
  Instant due(Instant start) const;

  const Topology& topology_;
  std::size_t index_;
  BodyFrames& bodies_;

  std::string reply_to_;
  Mould mould_;
  std::uint64_t batch_max_ = 1;

  StreamId stream_{};
  std::uint64_t published_ = 0;  // Over all its connections.
  std::uint64_t unconfirmed_ = 0;
  Instant waiting_since_ = never;
};

}  // namespace warren::perf
