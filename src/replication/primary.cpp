#include "replication/primary.h"

#include <algorithm>

namespace warren::replication {
namespace {

constexpr Duration review_interval = 250ms;
constexpr Duration shun_duration = 10s;

bool includes(const std::vector<NodeId>& nodes, NodeId node) {
  return std::find(nodes.begin(), nodes.end(), node) != nodes.end();
}

}  // namespace

Primary::Primary(Context& context, const LogFacts& facts, storage::Log& log)
    : context_(context),
      facts_(facts),
      log_(log),
      placement_(context.view.placement(facts.id, facts.terms.first)) {
  // What this node received as a backup may not have reached its disk yet.
  const bool inherits = facts.terms.durable && epoch() != Epoch{1};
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

Index Primary::safe_on(NodeId node) const {
  if (node == context_.self.node) return last_;
  const auto feed = feeds_.find(node);
  return feed == feeds_.end() ? 0 : feed->second.safe_index();
}

void Primary::advance_commit() {
  Index safe = mark_.safe(context_);
  for (const Replica& one : placement_.in_sync) safe = std::min(safe, safe_on(one.node));
  if (proposal_) {
    for (const Replica& one : proposal_->in_sync) safe = std::min(safe, safe_on(one.node));
  }
  // Waiting for a backup that is about to join is what lets it catch up with a busy log.
  for (const auto& [node, feed] : feeds_) {
    if (feed.is_following()) safe = std::min(safe, feed.safe_index());
  }
  committed_ = std::max(committed_, safe);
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
  const auto& in_sync = placement_.in_sync;
  if (feed->is_following() && !proposal_ &&
      std::find(in_sync.begin(), in_sync.end(), feed->backup()) == in_sync.end()) {
    review_at_ = Instant::min();
  }
}

void Primary::reopen(NodeId node) {
  if (feeds_.erase(node) > 0) review_at_ = Instant::min();
}

void Primary::on_reopen(NodeId from) {
  reopen(from);
  if (!is_listed(from) && !includes(wanted(), from))
    context_.send(from, id(), {}, Release{epoch()});
}

void Primary::run() {
  const Instant now = context_.clock.now();
  if (now >= review_at_) review();

  bool is_settled = !proposal_ && committed_ == last_;
  for (auto& [node, feed] : feeds_) {
    if (feed.is_following()) continue;
    const bool manual = facts_.terms.mirroring.manual_sync;
    feed.catch_up(last_, is_listed(node) ? Feed::Pace::urgent
                                         : (manual ? Feed::Pace::manual : Feed::Pace::shared));
  }
  advance_commit();

  for (const auto& [node, feed] : feeds_) is_settled = is_settled && feed.stalled_at() == never;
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
  std::vector<NodeId> favoured{context_.self.node};
  for (const NodeId node : facts_.holders) {
    if (context_.view.given_up_at(node) > context_.clock.now()) favoured.push_back(node);
  }
  return wanted_nodes(id(), facts_.terms.mirroring, favoured, context_.view);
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
    if (!includes(wanted, node)) {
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
        (includes(wanted, member.id) && !shunned_until_.contains(member.id))) {
      feeds_.try_emplace(member.id, context_, id(), log_, epoch(),
                         Replica{member.id, member.incarnation});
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
    const bool was_in_sync =
        std::count(placement_.in_sync.begin(), placement_.in_sync.end(), feed.backup()) > 0;
    if ((is_in_step || was_in_sync) && !is_stalled(feed)) next.in_sync.push_back(feed.backup());
  }
  for (const Replica& one : placement_.in_sync) {
    if (must_stay(id(), one, view) && !is_in_sync(next, one.node)) next.in_sync.push_back(one);
  }
  // Copies that are no longer wanted go once their replacements are ready.
  const bool is_complete = std::all_of(wanted.begin(), wanted.end(), [&](NodeId node) {
    return is_in_sync(next, node) || !view.is_up(node);
  });
  const auto heir = std::find_if(next.in_sync.begin(), next.in_sync.end(),
                                 [&](Replica one) { return includes(wanted, one.node); });
  if (is_complete && heir != next.in_sync.end()) {
    next.primary = *heir;
    if (next.primary != context_.self) next.epoch = successor(epoch());
    std::erase_if(next.in_sync,
                  [&](Replica one) { return one != context_.self && !includes(wanted, one.node); });
  }
  complete_in_sync(next.in_sync, placement_.in_sync, least_in_sync(facts_.terms, view));
  if (next.epoch == epoch() && next.in_sync == placement_.in_sync) return std::nullopt;
  return next;
}

}  // namespace warren::replication
