#pragma once

#include "replication/context.h"

namespace warren::replication {

// A primary's side of its conversation with one backup. It asks what the backup has, sends the live
// messages that it lacks, installs the primary's state there, and from then on sends every record.
// Catch-up, a new epoch and a broken link all take this one path.
class Feed {
 public:
  enum class Pace : std::uint8_t {
    urgent,  // Commits wait for this backup.
    shared,  // Within the budget that all logs share.
    manual,  // New messages only: the backup is in step once the older ones have been consumed.
  };

  // A feed that `waits_its_turn` sends the Install and each record only when they are released.
  Feed(Context& context, LogId id, storage::Log& log, Epoch epoch, Replica backup,
       bool waits_its_turn);
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed();

  Replica backup() const { return backup_; }
  Token token() const { return token_; }
  // It has been sent the Install, and commits wait for it.
  bool is_following() const { return phase_ == Phase::following; }
  // Zero until the Install is safe.
  Index safe_index() const { return safe_.index; }
  bool waits_its_turn() const { return waits_its_turn_; }
  // The backup has yet to say what it has.
  bool is_opening() const { return phase_ == Phase::opening; }
  std::uint64_t missing_count() const { return missing_.count(); }
  // When it will have owed an answer for too long; never, if it owes none.
  Instant stalled_at() const;

  void on_have(const Have& have);
  void on_progress(Progress progress);
  void on_append(Index index, const Change& change);
  // Sends what it can of the backlog, and then the Install for `last`.
  void catch_up(Index last, Pace pace);
  void release(Index through);

 private:
  enum class Phase : std::uint8_t { opening, copying, following };

  bool owes_answer() const;
  void send(const Message& message, std::uint64_t bytes);
  void send_record(Index index, Message message);
  void send_released(Index index, const Message& message);
  void copy_backlog(Pace pace);
  void repay(std::uint64_t bytes);

  Context& context_;
  LogId id_;
  storage::Log& log_;
  Replica backup_;
  Share::Stake tail_{context_.budgets[backup_.node].tails};
  Token token_;
  bool waits_its_turn_;
  Fifo<std::pair<Index, Message>> unreleased_;
  Phase phase_ = Phase::opening;
  IdSet missing_;
  Progress sent_;
  Progress safe_;
  Instant owing_since_;
  std::uint64_t borrowed_bytes_ = 0;
  std::uint64_t borrowed_through_ = 0;  // The value of sent_.bytes after the last borrowed byte.
};

}  // namespace warren::replication
