#pragma once

#include <functional>
#include <optional>

#include "io/actor.h"
#include "io/trouble.h"
#include "raft/journal.h"
#include "raft/node.h"

namespace warren::controller {

// Takes Raft's writes to the journal on the log worker, one at a time, and waits out a full disk.
class JournalWriter {
 public:
  // `on_failed` hears of what waiting cannot cure.
  JournalWriter(const io::Environment& environment, raft::Journal journal, raft::Node& raft,
                std::function<void(const Error&)> on_failed);

  // Does nothing unless a write is due.
  void start_write(Instant now);
  Instant wake_at(Instant now) const { return retry_.wake_at(now); }

 private:
  void finish_write();

  io::Clock& clock_;
  io::Worker& worker_;
  raft::Node& raft_;
  std::function<void(const Error&)> on_failed_;
  io::Retry retry_;
  bool is_writing_ = false;
  // While `is_writing_`, these belong to the worker.
  raft::Journal journal_;
  std::optional<raft::Write> write_;
  Status outcome_;
};

}  // namespace warren::controller
