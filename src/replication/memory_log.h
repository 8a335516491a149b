#pragma once

#include <map>

#include "storage/store.h"

namespace warren::replication {

// A RAM node's copy of the definitions. Unlike a transient log in the store, it never spills.
class MemoryLog final : public storage::Log {
 public:
  const IdSet& live() const override { return live_; }
  const IdSet& staged() const override { return staged_; }
  const Marks& marks() const override { return marks_; }
  bool damaged() const override { return false; }
  storage::Footprint footprint() const override { return {.resident_count = live_.count()}; }

  storage::Ticket apply(const Change& change) override;
  storage::Ticket stage(const Run& run) override;
  void unstage(IdRange range) override;
  storage::Ticket install(const IdSet& live, Marks marks) override;
  std::optional<Run> read(MessageId id) override { return messages_.at(id); }

 private:
  void keep(Run run, IdSet& among);
  void drop(IdRange range, IdSet& among);

  IdSet live_;
  IdSet staged_;
  Marks marks_;
  std::map<MessageId, Run> messages_;  // Runs of one.
};

}  // namespace warren::replication
