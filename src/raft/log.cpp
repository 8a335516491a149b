#include "raft/log.h"

#include <iterator>
#include <limits>
#include <utility>

#include "base/check.h"

namespace warren::raft {
namespace {

std::size_t bytes_of(const Entry& entry) {
  const auto* command = std::get_if<std::string>(&entry.content);
  return sizeof(Entry) + (command != nullptr ? command->size() : 0);
}

}  // namespace

bool amend(Stored& stored, Amendment amendment) {
  const Index base = stored.snapshot.last.index;
  if (amendment.first <= base || amendment.first - base - 1 > stored.entries.size()) return false;
  stored.ballot = amendment.ballot;
  stored.entries.resize(amendment.first - base - 1);
  std::move(amendment.entries.begin(), amendment.entries.end(), std::back_inserter(stored.entries));
  return true;
}

Log::Log(Snapshot snapshot, std::vector<Entry> entries) : snapshot_(std::move(snapshot)) {
  for (Entry& entry : entries) append(std::move(entry));
  durable_ = handed_over_ = last().index;
}

Position Log::position(Index index) const {
  return index == base() ? snapshot_.last : Position{at(index).term, index};
}

bool Log::holds(Position wanted) const {
  return wanted.index >= base() && wanted.index <= last().index && position(wanted.index) == wanted;
}

const Entry& Log::at(Index index) const {
  WARREN_CHECK(index > base() && index - base() <= entries_.size());
  return entries_[index - base() - 1];
}

std::vector<Entry> Log::copy_from(Index first, std::size_t bytes_max) const {
  std::vector<Entry> copies;
  std::size_t bytes = 0;
  for (Index index = first; index <= last().index && bytes < bytes_max; ++index) {
    copies.push_back(at(index));
    bytes += bytes_of(copies.back());
  }
  return copies;
}

std::size_t Log::bytes_through(Index index) const {
  std::size_t bytes = entry_bytes_;
  for (Index later = last().index; later > index; --later) bytes -= bytes_of(at(later));
  return bytes;
}

const Voters& Log::voters_at(Index index) const {
  const auto later = std::upper_bound(voter_changes_.begin(), voter_changes_.end(), index);
  if (later == voter_changes_.begin()) return snapshot_.voters;
  return std::get<Voters>(at(*std::prev(later)).content);
}

void Log::append(Entry entry) {
  if (std::holds_alternative<Voters>(entry.content)) voter_changes_.push_back(last().index + 1);
  entry_bytes_ += bytes_of(entry);
  entries_.push_back(std::move(entry));
}

void Log::truncate_after(Index index) {
  WARREN_CHECK(index >= base());
  while (last().index > index) {
    entry_bytes_ -= bytes_of(entries_.back());
    entries_.pop_back();
  }
  std::erase_if(voter_changes_, [index](Index change) { return change > index; });
  handed_over_ = std::min(handed_over_, index);
  durable_ = std::min(durable_, index);
}

void Log::compact(Index index, std::string state) {
  Snapshot snapshot{position(index), voters_at(index), std::move(state)};
  const auto kept = entries_.begin() + static_cast<std::ptrdiff_t>(index - base());
  std::for_each(entries_.begin(), kept,
                [this](const Entry& old) { entry_bytes_ -= bytes_of(old); });
  entries_.erase(entries_.begin(), kept);
  std::erase_if(voter_changes_, [index](Index change) { return change <= index; });
  snapshot_ = std::move(snapshot);
  snapshot_unwritten_ = true;
}

void Log::install(Snapshot snapshot) {
  truncate_after(base());
  snapshot_ = std::move(snapshot);
  snapshot_unwritten_ = true;
}

Write Log::take_write(const Ballot& ballot) {
  const Index first = std::exchange(handed_over_, last().index) + 1;
  if (std::exchange(snapshot_unwritten_, false)) return Stored{ballot, snapshot_, entries_};
  return Amendment{ballot, first, copy_from(first, std::numeric_limits<std::size_t>::max())};
}

}  // namespace warren::raft
