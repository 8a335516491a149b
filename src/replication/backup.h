#pragma once

#include "replication/context.h"

namespace warren::replication {

// A copy of a log during one conversation with its primary. Until the Install, what it receives is
// only staged, so a backup that is cut short still holds a state that some primary once had.
class Backup {
 public:
  Backup(Context& context, LogId id, storage::Log& log, NodeId primary, Epoch epoch, Token token);

  Epoch epoch() const { return epoch_; }
  Token token() const { return token_; }

  void on_stage(const Stage& stage);
  // False if messages that it had reported have been lost since.
  bool on_install(Install install);
  void on_append(const Append& append);
  // Tells the primary, once a turn, how far the copy is safe.
  void report();

 private:
  void on_written(storage::Ticket ticket);

  Context& context_;
  LogId id_;
  storage::Log& log_;
  NodeId primary_;
  Epoch epoch_;
  Token token_;
  Progress received_;
  Progress reported_;
  SafeMark<Progress> mark_;
};

}  // namespace warren::replication
