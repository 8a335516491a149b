#pragma once

#include <map>
#include <optional>
#include <vector>

#include "replication/feed.h"
#include "replication/placement_rules.h"

namespace warren::replication {

// Set in a log that went on after damage to its only in-sync copy.
inline constexpr MarkKey lost_data_mark{.kind = 255};

// Set in a log whose other marks may be out of date: it was damaged, or promoted while not in sync.
// Whatever runs on the log clears it.
inline constexpr MarkKey outdated_mark{.kind = 254};

// One log as this shard knows it, whatever its part in it.
struct LogFacts {
  LogId id{};
  LogTerms terms;
};

// Leads a log for one epoch: decides when its records are committed, and keeps its in-sync set.
//
// A record is committed once it is safe here and on every node that is, or may be about to become,
// in sync. Any later primary is one of those nodes and has stopped answering this epoch, so a
// deposed primary commits nothing, whatever its clock or its view says.
class Primary {
 public:
  Primary(Context& context, const LogFacts& facts, storage::Log& log);

  LogId id() const { return facts_.id; }
  Epoch epoch() const { return placement_.epoch; }
  const Placement& placement() const { return placement_; }
  // It shows every record at once, committed or not. Change it only through `append`.
  storage::Log& log() { return log_; }

  Index append(const Change& change);
  Index last() const { return last_; }
  Index committed() const { return committed_; }
  // It has asked the controller to appoint another replica.
  bool is_handing_over() const { return proposal_ && proposal_->epoch != epoch(); }
  // The messages that backups which are catching up still lack, added up.
  std::uint64_t uncopied() const;
  const std::map<NodeId, Feed>& feeds() const { return feeds_; }

  // The rest is for the replicator.
  void on_cluster_changed();
  void on_have(NodeId from, Token token, const Have& have);
  void on_progress(NodeId from, Token token, Progress progress);
  // Starts the conversation with a node afresh, if there is one.
  void reopen(NodeId node);
  void on_reopen(NodeId from, Token token);
  void on_instruction(Instruction instruction);
  void run();

 private:
  Feed* feed_for(NodeId node, Token token);
  bool is_listed(NodeId node) const;
  bool goes_second(NodeId node) const;
  Index safe_index(bool on_first_tier_only);
  void advance_commit();

  void review();
  std::vector<NodeId> wanted() const;
  void review_feeds(const std::vector<NodeId>& wanted);
  bool is_stalled(const Feed& feed);
  std::optional<Placement> next_placement(const std::vector<NodeId>& wanted);
  std::optional<Replica> successor_among(const std::vector<Replica>& in_sync,
                                         const std::vector<NodeId>& wanted, bool is_unwanted);

  Context& context_;
  const LogFacts& facts_;
  storage::Log& log_;
  Placement placement_;
  // Asked of the controller. Silence is not a refusal: it stands until the version moves on.
  std::optional<Placement> proposal_;
  std::map<NodeId, Feed> feeds_;
  std::map<NodeId, Instant> shunned_until_;
  bool copies_backlog_ = false;  // Although the policy says `manual`.
  std::optional<NodeId> wished_heir_;
  Index last_ = 1;
  Index committed_ = 0;
  SafeMark<Index> mark_;
  Instant review_at_ = Instant::min();
};

}  // namespace warren::replication
