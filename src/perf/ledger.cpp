#include "perf/ledger.h"

#include <algorithm>
#include <bit>

namespace warren::perf {

bool SequenceSet::insert(std::uint64_t number) {
  if (number < floor()) return false;
  const std::size_t index = number / word_bits - first_word_;
  if (index >= words_.size()) words_.resize(index + 1);
  const std::uint64_t bit = std::uint64_t{1} << number % word_bits;
  if ((words_[index] & bit) != 0) return false;
  words_[index] |= bit;
  if (words_[index] == UINT64_MAX) forget_full_words();
  return true;
}

std::uint64_t SequenceSet::word(std::uint64_t index) const {
  if (index < first_word_) return UINT64_MAX;
  return index - first_word_ < words_.size() ? words_[index - first_word_] : 0;
}

void SequenceSet::forget_full_words() {
  while (word(full_words_) == UINT64_MAX) ++full_words_;
  // Waiting for half keeps the cost of moving the rest constant per word.
  const std::uint64_t spare = full_words_ - first_word_;
  if (spare < words_.size() / 2) return;
  words_.erase(words_.begin(), words_.begin() + static_cast<std::ptrdiff_t>(spare));
  first_word_ = full_words_;
}

std::optional<StreamId> Ledger::open_stream() {
  if (streams_.size() > UINT16_MAX) return std::nullopt;
  streams_.emplace_back().by_copy.resize(copies_);
  return static_cast<StreamId>(streams_.size() - 1);
}

std::optional<std::uint64_t> Ledger::on_answer(StreamId id, std::uint64_t tag, bool multiple,
                                               bool accepted) {
  Stream& answered = stream(id);
  if (tag == 0 && multiple) tag = answered.published;
  if (tag > answered.published || (tag == 0 && !multiple)) return std::nullopt;
  std::uint64_t count = 0;
  // Tags count from 1, so `tag` is one past its message's sequence number.
  for (auto sequence = multiple ? answered.answered_below : tag - 1; sequence < tag; ++sequence) {
    if (!answered.answered.insert(sequence)) continue;
    ++count;
    if (!accepted) answered.refused.insert(sequence);
  }
  if (multiple) answered.answered_below = std::max(answered.answered_below, tag);
  return count;
}

bool Ledger::is_ours(const Stamp& stamp) {
  return stamp.run() == run_ && static_cast<std::size_t>(stamp.stream()) < streams_.size() &&
         stamp.sequence() < stream(stamp.stream()).published;
}

void Ledger::check_order(Reader& reader, const Stamp& stamp) {
  const std::size_t index = static_cast<std::size_t>(stamp.stream()) * (priority_max_ + 1) +
                            stamp.priority(priority_max_);
  if (index >= reader.next_by_lane.size()) reader.next_by_lane.resize(index + 1);
  std::uint64_t& next = reader.next_by_lane[index];
  if (stamp.sequence() < next) ++findings_.reordered;
  next = std::max(next, stamp.sequence() + 1);
}

bool Ledger::on_delivery(Reader& reader, std::optional<Stamp> stamp, bool redelivered) {
  if (!stamp || !is_ours(*stamp)) {
    ++findings_.foreign;
    return false;
  }
  Arrivals& arrivals = stream(stamp->stream()).by_copy[reader.copy];
  const bool first = arrivals.all.insert(stamp->sequence());
  // A flagged repeat on one socket may be read before its original on another, so only a second
  // unflagged arrival proves a fault.
  if (!redelivered && !arrivals.unflagged.insert(stamp->sequence())) {
    ++findings_.repeated;
  } else if (!first) {
    ++findings_.redelivered;
  } else if (!redelivered && reader.expects_order) {
    check_order(reader, *stamp);
  }
  return first;
}

void Ledger::count_missing(const Stream& stream, const SequenceSet& arrived, Findings& findings) {
  constexpr std::uint64_t word_bits = SequenceSet::word_bits;
  for (std::uint64_t from = arrived.floor(); from < stream.published; from += word_bits) {
    const std::uint64_t index = from / word_bits;
    const std::uint64_t published =
        UINT64_MAX >> (word_bits - std::min(word_bits, stream.published - from));
    const std::uint64_t missing = published & ~arrived.word(index) & ~stream.refused.word(index);
    findings.lost += std::popcount(missing & stream.answered.word(index));
    findings.undelivered += std::popcount(missing & ~stream.answered.word(index));
  }
}

Findings Ledger::findings() const {
  Findings findings = findings_;
  for (const Stream& stream : streams_) {
    for (const Arrivals& arrivals : stream.by_copy) count_missing(stream, arrivals.all, findings);
  }
  return findings;
}

}  // namespace warren::perf
