#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "perf/stamp.h"

namespace warren::perf {

// A set of numbers that fills from zero upwards. It takes a bit or two for each number between its
// lowest gap and its highest member.
class SequenceSet {
 public:
  static constexpr std::uint64_t word_bits = 64;

  // False if it was there already.
  bool insert(std::uint64_t number);
  // Every number below this is a member.
  std::uint64_t floor() const { return full_words_ * word_bits; }
  // The members from `index * word_bits` on, as bits.
  std::uint64_t word(std::uint64_t index) const;

 private:
  void forget_full_words();

  std::vector<std::uint64_t> words_;
  std::uint64_t first_word_ = 0;  // The index of words_[0].
  std::uint64_t full_words_ = 0;
};

// A message that goes to several queues counts once for each.
struct Findings {
  std::uint64_t lost = 0;         // Confirmed, and not delivered.
  std::uint64_t undelivered = 0;  // Neither confirmed nor refused, and not delivered.
  std::uint64_t repeated = 0;     // Delivered more than once without the redelivered flag.
  std::uint64_t redelivered = 0;  // The other repeats, which AMQP allows.
  std::uint64_t reordered = 0;    // Reached a consumer, unflagged, after a later one of its lane.
  std::uint64_t foreign = 0;      // Not published by this run.
};

// What became of every message of one run.
class Ledger {
 public:
  // One consumer of one queue.
  struct Reader {
    std::size_t copy = 0;  // Which of each message's copies it gets.
    bool expects_order = true;
    std::vector<std::uint64_t> next_by_lane;  // A lane is one priority of one stream.
  };

  // Each message is to arrive `copies` times.
  Ledger(std::uint16_t run, std::size_t copies, std::uint8_t priority_max = 0)
      : run_(run), copies_(copies), priority_max_(priority_max) {}

  // Empty once the ids have run out.
  std::optional<StreamId> open_stream();
  std::uint64_t published(StreamId id) { return stream(id).published; }
  void on_published(StreamId id, std::uint64_t count) { stream(id).published += count; }
  // An ack or a nack. Returns how many messages it answers, or nothing if the tag was never used.
  std::optional<std::uint64_t> on_answer(StreamId id, std::uint64_t tag, bool multiple,
                                         bool accepted);
  // `stamp` is empty for a body too short to hold one. True for a copy's first arrival.
  bool on_delivery(Reader& reader, std::optional<Stamp> stamp, bool redelivered);

  Findings findings() const;

 private:
  struct Arrivals {
    SequenceSet all;
    SequenceSet unflagged;
  };
  struct Stream {
    std::uint64_t published = 0;
    std::uint64_t answered_below = 0;  // Where the next cumulative answer starts.
    SequenceSet answered;
    SequenceSet refused;
    std::vector<Arrivals> by_copy;
  };

  Stream& stream(StreamId id) { return streams_[static_cast<std::size_t>(id)]; }
  bool is_ours(const Stamp& stamp);
  void check_order(Reader& reader, const Stamp& stamp);
  static void count_missing(const Stream& stream, const SequenceSet& arrived, Findings& findings);

  std::uint16_t run_;
  std::size_t copies_;
  std::uint8_t priority_max_;
  std::vector<Stream> streams_;
  Findings findings_;
};

}  // namespace warren::perf
