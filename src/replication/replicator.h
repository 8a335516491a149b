#pragma once

#include <map>
#include <memory>

#include "base/codec.h"
#include "replication/backup.h"
#include "replication/memory_log.h"
#include "replication/primary.h"
#include "replication/sweep.h"

namespace warren::replication {

// What runs on top of the logs that this shard leads.
class Leader {
 public:
  virtual ~Leader() = default;
  // `primary` lasts until `on_lead_ended`.
  virtual void on_lead_started(Primary& primary) = 0;
  virtual void on_lead_ended(LogId log) = 0;
  // More is committed, the placement or a hand-over has moved on, or a read that came back empty
  // can be tried again.
  virtual void on_log_advanced(LogId log) = 0;
};

// Plays this node's part in each log of one shard, as the cluster view assigns it: primary, backup
// or none. It also asks for a log whose primary is gone, when this node is the heir.
class Replicator {
 public:
  Replicator(const Surroundings& surroundings, storage::Store& store);

  // Starts to follow a log's placement, or takes its new terms.
  void track(LogId log, LogTerms terms, Leader& leader);
  // Stops following a log, but keeps what is stored of it.
  void untrack(LogId log);
  // The log has been deleted.
  void erase(LogId log);
  // Deletes what was recovered for logs that are not tracked. Call it once the definitions are
  // known to be current: a log is only ever stored after its definition was committed, so by then
  // a missing definition proves a committed deletion.
  void erase_untracked();
  // This node's copy, if it has one.
  const storage::Log* stored(LogId log) const;

  // Its damaged definitions must leave the in-sync set, which they cannot while it holds a lease.
  bool awaits_fencing() const;

  void instruct(NodeId primary, LogId log, Instruction instruction) {
    context_.send(primary, log, {}, instruction);
  }

  void on_view(const controller::ViewUpdate& update, bool members_changed);
  void on_message(io::Address from, Decoder& decoder);
  void on_link_up(NodeId node);
  void on_reached(storage::Ticket ticket);
  void on_loaded(LogId log);
  void on_damaged(LogId log);
  // Does what is due, and says whether there was anything.
  bool run();
  Instant next() const;

 private:
  struct Tracked {
    LogFacts facts;
    Leader* leader = nullptr;
    storage::Log* log = nullptr;  // Null on a node without a copy.
    std::unique_ptr<Primary> primary;
    std::unique_ptr<Backup> backup;
    Epoch led{};  // The last epoch in which this node was appointed.
    Epoch claimed_while_stale{};
    std::optional<storage::Ticket> marked_at;  // While its `outdated_mark` is on its way to disk.
    Instant ask_at = never;     // When to repeat a request to the controller or the primary.
    bool awaits_sweep = false;  // The members have changed, and it has not acted on that yet.
    bool is_hurried = false;    // It skips the next sweep's line.
  };

  Tracked* find(LogId log);
  const Placement& placement_of(const Tracked& tracked) const;
  storage::Log& log_of(Tracked& tracked);

  // Its copy is damaged, and others are in sync.
  bool should_leave(const Tracked& tracked) const;
  void begin_sweep();
  static bool is_urgent(const Tracked& tracked);
  void take_part(Tracked& tracked);
  void start_leading(Tracked& tracked);
  static void stop_leading(Tracked& tracked);
  std::optional<Placement> wish_of(const Tracked& tracked) const;
  void mark_if_stale(Tracked& tracked, Epoch claimed);
  void ask_to_reopen(Tracked& tracked);
  void report_copy(Tracked& tracked);
  Instant ask_for_changes(Tracked& tracked);
  void run(Tracked& tracked);

  void on_open(NodeId from, LogId log, Token token, const Open& open);
  void on_conversation(Tracked& tracked, NodeId from, Token token, Message& message);
  void on_release(Tracked& tracked, Release release);

  Context context_;
  MemoryLog definitions_in_memory_;
  std::set<LogId> recovered_;  // On disk since boot, and not tracked yet.
  std::map<LogId, Tracked> logs_;
  Sweep sweep_;
};

}  // namespace warren::replication
