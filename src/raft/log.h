#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "raft/types.h"

namespace warren::raft {

// A snapshot and the entries after it, in memory, and how much of them has reached the disk.
class Log {
 public:
  // Both are on disk already.
  Log(Snapshot snapshot, std::vector<Entry> entries);

  const Snapshot& snapshot() const { return snapshot_; }
  Index base() const { return snapshot_.last.index; }
  Position last() const { return position(base() + entries_.size()); }
  // From `base` to the last index.
  Position position(Index index) const;
  bool holds(Position wanted) const;
  // After `base`, up to the last index.
  const Entry& at(Index index) const;
  // At least one entry, if there is any from `first` on.
  std::vector<Entry> copy_from(Index first, std::size_t bytes_max) const;
  // Roughly the memory that compacting up to `index` would free.
  std::size_t bytes_through(Index index) const;

  // A change of voters counts from the moment that it is in the log, committed or not.
  const Voters& voters() const { return voters_at(last().index); }
  const Voters& voters_at(Index index) const;
  // Where the latest voters come from: an entry, or else the snapshot.
  Index voters_index() const { return voter_changes_.empty() ? base() : voter_changes_.back(); }

  void append(Entry entry);
  void truncate_after(Index index);
  // Replaces the entries up to `index` with the state that they lead to.
  void compact(Index index, std::string state);
  // Replaces everything.
  void install(Snapshot snapshot);

  Index durable() const { return durable_; }
  bool has_unwritten() const { return snapshot_unwritten_ || handed_over_ < last().index; }
  // One write at a time: `on_written` comes before the next.
  Write take_write(const Ballot& ballot);
  void on_written() { durable_ = handed_over_; }

 private:
  Snapshot snapshot_;
  std::vector<Entry> entries_;
  std::vector<Index> voter_changes_;
  std::size_t entry_bytes_ = 0;
  Index handed_over_ = 0;
  Index durable_ = 0;
  bool snapshot_unwritten_ = false;
};

}  // namespace warren::raft
