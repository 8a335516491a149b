#include "replication/primary.h"

#include <algorithm>

#include "base/contains.h"

namespace warren::replication {
namespace {

constexpr Duration review_interval = 250ms;
constexpr Duration shun_duration = 10s;

}  // namespace

Primary::Primary(Context& context, const LogFacts& facts, storage::Log& log)
    : context_(context),
      facts_(facts),
      log_(log),
      placement_(context.view.placement(facts.id, facts.terms.first)) {
  // What this node received as a backup may not have reached its disk yet.
  const bool inherits = facts.terms.durable && !is_first_epoch(epoch());
  mark_.on_written(last_, inherits ? context.store.sync_all() : storage::Ticket{}, id(), context);
}

Index Primary::append(const Change& change) {
  mark_.on_written(++last_, log_.apply(change), id(), context_);
  for (auto& [node, feed] : feeds_) feed.on_append(last_, change);
  advance_commit();
  if (!feeds_.empty()) context_.schedule.touch(id());
  return last_;
}

bool Primary::is_listed(NodeId node) const {
  return is_in_sync(placement_, node) || (proposal_ && is_in_sync(*proposal_, node));
}

// RAM nodes must never hold a durable definition that the disc nodes lack, or they could commit it
// without them. So a disc primary's records reach disc nodes first, and a RAM primary, which can
// only take such definitions back, tells the RAM nodes first.
bool Primary::goes_second(NodeId node) const {
  return id() == definitions_log &&
         context_.view.is_disc(node) != context_.view.is_disc(context_.self.node);
}

Index Primary::safe_index(bool on_first_tier_only) {
  Index safe = mark_.safe(context_);
  const auto wait_for = [&](NodeId node) {
    if (node == context_.self.node || (on_first_tier_only && goes_second(node))) return;
    const auto feed = feeds_.find(node);
    safe = std::min(safe, feed == feeds_.end() ? 0 : feed->second.safe_index());
  };
  for (const Replica& one : placement_.in_sync) wait_for(one.node);
  if (proposal_) {
    for (const Replica& one : proposal_->in_sync) wait_for(one.node);
  }
  // Waiting for a backup that is about to join is what lets it catch up with a busy log.
  for (const auto& [node, feed] : feeds_) {
    if (feed.is_following()) wait_for(node);
  }
  return safe;
}

void Primary::advance_commit() {
  committed_ = std::max(committed_, safe_index(false));
  for (auto& [node, feed] : feeds_) {
    if (feed.waits_its_turn()) feed.release(safe_index(true));
  }
}

std::uint64_t Primary::uncopied() const {
  std::uint64_t count = 0;
  for (const auto& [node, feed] : feeds_) count += feed.missing_count();
  return count;
}

void Primary::on_cluster_changed() {
  placement_ = context_.view.placement(id(), facts_.terms.first);
  if (proposal_ && proposal_->version <= placement_.version) proposal_.reset();
  review_at_ = Instant::min();
}

Feed* Primary::feed_for(NodeId node, Token token) {
  const auto feed = feeds_.find(node);
  return feed != feeds_.end() && feed->second.token() == token ? &feed->second : nullptr;
}

void Primary::on_have(NodeId from, Token token, const Have& have) {
  if (Feed* feed = feed_for(from, token)) feed->on_have(have);
}

void Primary::on_progress(NodeId from, Token token, Progress progress) {
  Feed* feed = feed_for(from, token);
  if (feed == nullptr) return;
  feed->on_progress(progress);
  if (feed->is_following() && !proposal_ && !is_in_sync(placement_, feed->backup())) {
    review_at_ = Instant::min();
  }
}

void Primary::reopen(NodeId node) {
  if (feeds_.erase(node) > 0) review_at_ = Instant::min();
}

void Primary::on_reopen(NodeId from, Token token) {
  if (feed_for(from, token) == nullptr) reopen(from);
  if (!is_listed(from) && !contains(wanted(), from))
    context_.send(from, id(), {}, Release{epoch()});
}

void Primary::on_instruction(Instruction instruction) {
  if (instruction.kind == Instruction::Kind::move) {
    wished_heir_ = instruction.to;
  } else {
    copies_backlog_ = instruction.kind == Instruction::Kind::sync;
  }
  review_at_ = Instant::min();
}

void Primary::run() {
  const Instant now = context_.clock.now();
  if (now >= review_at_) review();

  bool is_settled = !proposal_ && committed_ == last_;
  for (auto& [node, feed] : feeds_) {
    if (feed.is_following()) continue;
    const bool manual = facts_.terms.mirroring.manual_sync && !copies_backlog_;
    feed.catch_up(last_, is_listed(node) ? Feed::Pace::urgent
                                         : (manual ? Feed::Pace::manual : Feed::Pace::shared));
  }
  advance_commit();

  for (const auto& [node, feed] : feeds_) is_settled = is_settled && feed.stalled_at() == never;
  const auto is_following = [](const auto& entry) { return entry.second.is_following(); };
  if (std::all_of(feeds_.begin(), feeds_.end(), is_following)) copies_backlog_ = false;
  if (!is_settled) review_at_ = std::min(review_at_, now + review_interval);
  context_.schedule.wake_at(id(), review_at_);
}

void Primary::review() {
  const Instant now = context_.clock.now();
  const std::vector<NodeId> nodes = wanted();
  std::erase_if(shunned_until_, [now](const auto& shunned) { return shunned.second <= now; });
  review_feeds(nodes);
  if (!proposal_) proposal_ = next_placement(nodes);
  if (proposal_) context_.proposals.placements.emplace_back(id(), *proposal_);

  review_at_ = never;
  for (const auto& [node, until] : shunned_until_) review_at_ = std::min(review_at_, until);
  for (const NodeId node : nodes) {
    const Instant given_up = context_.view.given_up_at(node);
    if (given_up > now) review_at_ = std::min(review_at_, given_up);
  }
}

std::vector<NodeId> Primary::wanted() const {
  const ClusterView& view = context_.view;
  std::vector<NodeId> favoured{context_.self.node};
  for (const Replica& one : placement_.in_sync) favoured.push_back(one.node);
  std::stable_partition(favoured.begin() + 1, favoured.end(),
                        [&](NodeId node) { return view.is_up(node); });
  // A node that is briefly away keeps its place.
  favoured.insert(favoured.end(), placement_.stale.begin(), placement_.stale.end());
  std::erase_if(favoured, [&](NodeId node) {
    return node != context_.self.node && view.given_up_at(node) <= context_.clock.now();
  });
  return wanted_nodes(id(), facts_.terms.mirroring, favoured, view);
}

// A primary whose own disk is the slow one does not blame its backups.
bool Primary::is_stalled(const Feed& feed) {
  return feed.stalled_at() <= context_.clock.now() && mark_.safe(context_) > feed.safe_index();
}

void Primary::review_feeds(const std::vector<NodeId>& wanted) {
  const ClusterView& view = context_.view;
  std::erase_if(feeds_, [&](const auto& entry) {
    const NodeId node = entry.first;
    if (!view.is_running(entry.second.backup())) return true;
    if (is_listed(node)) return false;
    if (!contains(wanted, node)) {
      context_.send(node, id(), {}, Release{epoch()});
      return true;
    }
    if (!is_stalled(entry.second)) return false;
    shunned_until_[node] = context_.clock.now() + shun_duration;
    return true;
  });
  for (const Member& member : view.members()) {
    if (member.id == context_.self.node || member.presence != Presence::up) continue;
    if (is_listed(member.id) ||
        (contains(wanted, member.id) && !shunned_until_.contains(member.id))) {
      feeds_.try_emplace(member.id, context_, id(), log_, epoch(),
                         Replica{member.id, member.incarnation}, goes_second(member.id));
    }
  }
}

std::optional<Placement> Primary::next_placement(const std::vector<NodeId>& wanted) {
  const ClusterView& view = context_.view;
  // A node that the controller has given up on leaves the decisions to its heir.
  if (!view.is_running(context_.self)) return std::nullopt;

  Placement next{placement_.version + 1, epoch(), context_.self, {context_.self}};
  for (const auto& [node, feed] : feeds_) {
    const bool is_in_step = feed.safe_index() >= std::max<Index>(committed_, 1);
    const bool was_in_sync = is_in_sync(placement_, feed.backup());
    if ((is_in_step || was_in_sync) && !is_stalled(feed)) next.in_sync.push_back(feed.backup());
  }
  for (const Replica& one : placement_.in_sync) {
    if (must_stay(id(), one, view) && !is_in_sync(next, one.node)) next.in_sync.push_back(one);
  }
  // Copies that are no longer wanted go once their replacements are ready.
  const bool is_complete = std::all_of(wanted.begin(), wanted.end(), [&](NodeId node) {
    return is_in_sync(next, node) || !view.is_up(node);
  });
  const auto is_wanted = [&](Replica one) { return contains(wanted, one.node); };
  const bool drops_unwanted =
      is_complete && std::any_of(next.in_sync.begin(), next.in_sync.end(), is_wanted);
  if (drops_unwanted) {
    std::erase_if(next.in_sync,
                  [&](Replica one) { return one != context_.self && !is_wanted(one); });
  }
  if (const auto heir =
          successor_among(next.in_sync, wanted, drops_unwanted && !is_wanted(context_.self))) {
    next.primary = *heir;
    next.epoch = epoch_after(epoch(), view);
  }
  complete(next, placement_, least_in_sync(facts_.terms, view));
  std::erase_if(next.stale, [&](NodeId node) { return !contains(wanted, node); });
  if (next.epoch == epoch() && next.in_sync == placement_.in_sync) return std::nullopt;
  return next;
}

// The replica that should lead instead of this one, if any.
std::optional<Replica> Primary::successor_among(const std::vector<Replica>& in_sync,
                                                const std::vector<NodeId>& wanted,
                                                bool is_unwanted) {
  const ClusterView& view = context_.view;
  const std::optional<NodeId> wished = std::exchange(wished_heir_, std::nullopt);
  const bool is_for_definitions = id() == definitions_log;
  const auto is_fit = [&](NodeId node) {
    return is_for_definitions ? view.is_disc(node) : !view.is_drained(node);
  };
  std::vector<Replica> fit;
  for (const Replica& one : in_sync) {
    if (one == context_.self || !view.is_running(one) || !contains(wanted, one.node) ||
        !is_fit(one.node))
      continue;
    if (one.node == wished) return one;
    fit.push_back(one);
  }
  if (fit.empty() || (!is_unwanted && is_fit(context_.self.node))) return std::nullopt;
  return fit[context_.random.below(fit.size())];
}

}  // namespace warren::replication
