#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/random.h"
#include "base/time.h"

namespace warren::perf {

// The messages of one publishing channel, numbered from 0.
enum class StreamId : std::uint16_t {};

// The start of every body that has room for it: two words, each a 16-bit name over a 48-bit number.
class Stamp {
 public:
  static constexpr std::size_t bytes = 16;

  Stamp(std::uint16_t run, StreamId stream, std::uint64_t sequence, Instant sent)
      : words_{word(static_cast<std::uint16_t>(stream), sequence),
               word(run, sent.time_since_epoch().count())} {}
  explicit Stamp(const char* body) { std::memcpy(words_, body, bytes); }
  void write(char* body) const { std::memcpy(body, words_, bytes); }

  StreamId stream() const { return static_cast<StreamId>(words_[0] >> number_bits); }
  std::uint64_t sequence() const { return words_[0] & number_mask; }
  std::uint16_t run() const { return words_[1] >> number_bits; }
  // It looks random, and follows from the sequence number, so the ledger knows it too.
  std::uint8_t priority(std::uint8_t priority_max) const {
    return priority_max == 0 ? 0 : Random(sequence()).below(priority_max + 1);
  }
  // Right for ages of up to 78 hours.
  Duration age(Instant now) const {
    return Duration((now.time_since_epoch().count() - words_[1]) & number_mask);
  }

 private:
  static constexpr unsigned number_bits = 48;
  static constexpr std::uint64_t number_mask = (std::uint64_t{1} << number_bits) - 1;
  static std::uint64_t word(std::uint64_t name, std::uint64_t number) {
    return name << number_bits | (number & number_mask);
  }

  std::uint64_t words_[2];
};

}  // namespace warren::perf
