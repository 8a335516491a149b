#include "oversight/bulletins.h"

#include "base/log.h"

namespace warren::oversight {
namespace {

void log_remote_alarm(const std::string& node, std::string_view resource, bool was_raised,
                      bool is_raised) {
  if (is_raised && !was_raised) log::warning("node {} has a {} alarm", node, resource);
  if (was_raised && !is_raised) log::info("node {} has cleared its {} alarm", node, resource);
}

}  // namespace

using session::Headcount;

Bulletins::Bulletins(controller::Replica self, io::Postbox& postbox,
                     const replication::ClusterView& view, const registry::Registry& registry,
                     session::Sessions& sessions)
    : self_(self), postbox_(postbox), view_(view), registry_(registry), sessions_(sessions) {
  sessions.headcount().count_elsewhere = [this](const auto& key) { return count_elsewhere(key); };
}

void Bulletins::set_alarms(Alarms alarms) {
  if (std::exchange(own_alarms_, alarms) == alarms) return;
  send({self_.incarnation, false, own_alarms_}, std::nullopt);
}

std::map<NodeId, Alarms> Bulletins::alarms() const {
  std::map<NodeId, Alarms> raised;
  for (const auto& [from, bulletin] : heard_) {
    if (bulletin.alarms == Alarms{}) continue;
    if (view_.is_running({from.node, bulletin.incarnation})) raised[from.node] = bulletin.alarms;
  }
  return raised;
}

void Bulletins::on_message(io::Address from, Decoder& decoder) {
  Bulletin news;
  decoder(news);
  if (!decoder.ok()) return;
  Bulletin& known = heard_[from];
  if (news.is_whole || news.incarnation != known.incarnation) known.counts.clear();
  for (const auto& [key, count] : news.counts) {
    if (count == 0) {
      known.counts.erase(key);
    } else {
      known.counts[key] = count;
    }
  }
  known.incarnation = news.incarnation;
  const controller::Member* sender = view_.member(from.node);
  if (sender != nullptr && from.node != self_.node && postbox_.self().shard == ShardIndex{0}) {
    log_remote_alarm(sender->name, "memory", known.alarms.memory, news.alarms.memory);
    log_remote_alarm(sender->name, "disk", known.alarms.disk, news.alarms.disk);
  }
  known.alarms = news.alarms;
  block_publishers();
}

void Bulletins::on_link_up(NodeId node) {
  send_whole(node);
}

void Bulletins::on_members_changed() {
  send_whole(std::nullopt);
  block_publishers();
}

void Bulletins::on_definitions_changed(const definitions::Effects& effects) {
  if (!effects.access_changed) return;
  std::set<Headcount::Key> limits;
  for (const auto* limit : registry_.catalog().limits())
    limits.emplace(limit->limit, limit->holder);
  if (std::exchange(limits_, limits) != limits) send_whole(std::nullopt);
}

void Bulletins::end_turn() {
  Headcount& headcount = sessions_.headcount();
  Bulletin news{self_.incarnation, false, own_alarms_};
  for (const Headcount::Key& key : headcount.take_changed()) {
    if (limits_.contains(key)) news.counts[key] = session::count_of(headcount.counts(), key);
  }
  if (!news.counts.empty()) send(news, std::nullopt);
}

void Bulletins::send_whole(std::optional<NodeId> only) {
  Bulletin whole{self_.incarnation, true, own_alarms_};
  for (const auto& [key, count] : sessions_.headcount().counts()) {
    if (limits_.contains(key)) whole.counts[key] = count;
  }
  if (has_spoken_ || !whole.counts.empty()) send(whole, only);
}

void Bulletins::send(const Bulletin& bulletin, std::optional<NodeId> only) {
  has_spoken_ = true;
  for (const controller::Member& member : view_.members()) {
    if (only.value_or(member.id) != member.id) continue;
    for (const io::Address shard : view_.shards_of(member.id)) {
      postbox_.send(shard, io::Protocol::bulletin, bulletin);
    }
  }
}

std::uint64_t Bulletins::count_elsewhere(const Headcount::Key& key) const {
  std::uint64_t count = 0;
  for (const auto& [from, bulletin] : heard_) {
    if (from == postbox_.self() || !view_.is_running({from.node, bulletin.incarnation})) continue;
    count += session::count_of(bulletin.counts, key);
  }
  return count;
}

Alarms Bulletins::blocking_alarms() const {
  Alarms any;
  for (const auto& [node, raised] : alarms()) {
    // No message is stored on a witness.
    if (view_.member(node)->type == controller::NodeType::witness) continue;
    any = {any.memory || raised.memory, any.disk || raised.disk};
  }
  return any;
}

void Bulletins::block_publishers() {
  const Alarms any = blocking_alarms();
  if (any == Alarms{}) return sessions_.set_blocked(std::nullopt);
  const char* const resource = any.memory ? "low on memory" : "low on disk";
  sessions_.set_blocked(any.memory && any.disk ? "low on disk & memory" : resource);
}

}  // namespace warren::oversight
