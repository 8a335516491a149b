#include "registry/keeper.h"

#include <algorithm>

#include "base/log.h"

namespace warren::registry {
namespace {

// The cluster has been given its first definitions.
constexpr MarkKey seeded_mark{.kind = 1};

// A request has been carried out. Node ids are random, so adding the shard keeps senders apart.
MarkKey request_mark(io::Address from, std::uint64_t number) {
  return {2, raw(from.node) + raw(from.shard), number};
}

}  // namespace

void Keeper::on_lead_started(replication::Primary& primary) {
  term_.emplace(surroundings_, primary, default_locator_);
  has_work_ = true;
}

void Keeper::on_message(io::Address from, Decoder& decoder) {
  Token token{};
  ToKeeper message;
  decoder(token, message);
  if (!decoder.ok()) return;

  if (const Subscribe* subscribe = std::get_if<Subscribe>(&message)) {
    return surroundings_.gate.pass({from, io::Protocol::to_keeper, definitions_log},
                                   {subscribe->view_index, {}}, true,
                                   [=, this, opener = *subscribe] {
                                     if (!term_ || term_->primary.epoch() != opener.epoch) return;
                                     term_->subscribers[from] = {token, opener.have};
                                     term_->lapsed.erase(from);
                                     has_work_ = true;
                                   });
  }
  if (!term_) return;
  const auto subscriber = term_->subscribers.find(from);
  if (subscriber == term_->subscribers.end() || subscriber->second.token != token) return;
  has_work_ = true;
  if (const Submit* submit = std::get_if<Submit>(&message)) return on_submit(from, token, *submit);
  subscriber->second.applied = std::get<Applied>(message).index;
}

// A request that changed something leaves a mark in the same record, so a repeat does nothing.
void Keeper::on_submit(io::Address from, Token token, const Submit& submit) {
  const Marks& marks = term_->primary.log().marks();
  bool& is_deferred = term_->subscribers.at(from).is_deferred;
  if (is_deferred) return;
  Done done{submit.number, std::nullopt};
  if (!marks.contains(request_mark(from, submit.number))) {
    done.error = carry_out(submit.request, from, [&](Change& change) {
      const auto needed = marks.lower_bound(request_mark(from, submit.oldest_unanswered));
      for (auto old = marks.lower_bound(request_mark(from, 0)); old != needed; ++old) {
        change.marked.emplace_back(old->first, "");
      }
      change.marked.emplace_back(request_mark(from, submit.number), "1");
    });
  }
  is_deferred = done.error && done.error->text == no_disc_node().text && is_disc_node_coming();
  if (!is_deferred) term_->unanswered.push({term_->primary.last(), from, token, std::move(done)});
}

bool Keeper::is_disc_node_coming() const {
  const auto& members = surroundings_.view.members();
  return std::any_of(members.begin(), members.end(), [](const controller::Member& member) {
    return member.type == controller::NodeType::disc &&
           member.presence != controller::Presence::fenced;
  });
}

std::optional<amqp::Error> Keeper::carry_out(const definitions::Request& request, io::Address from,
                                             const std::function<void(Change&)>& annotate) {
  Change change;
  Result<Editor::Step, amqp::Error> step = term_->editor.edit(request, from, change);
  if (!step) return step.error();
  if (change.empty()) return std::nullopt;
  if (annotate) annotate(change);
  term_->held.push({term_->primary.append(change), std::move(step->revision)});
  forget_placements(step->effects.removed_queues);
  delete_orphans(step->effects.added_queues);
  delete_orphans(step->effects.changed_queues);
  return std::nullopt;
}

// Exclusive and transient queues end with the nodes that they depend on, and an unmirrored one when
// its node is forgotten.
void Keeper::delete_orphans(const std::vector<QueueId>& queues) {
  const replication::ClusterView& view = surroundings_.view;
  for (const QueueId id : queues) {
    const definitions::Queue* queue = term_->editor.catalog().queue(id);
    if (queue == nullptr) continue;
    const definitions::QueueRecord& record = queue->record;
    const controller::Placement& placement = view.placement(id, record.first_placement);
    const replication::LogTerms terms = replication::terms_of(record, queue->settings);
    const bool is_lost = terms.durable ? replication::is_abandoned(placement, view)
                                       : replication::is_down(false, placement, view);
    if ((record.owner && view.has_ended(record.owner->node)) ||
        (is_lost && !replication::may_promote_stale(terms, placement, view))) {
      carry_out(definitions::DeleteQueue{id}, surroundings_.postbox.self());
    }
  }
}

void Keeper::forget_placements(const std::vector<LogId>& logs) {
  controller::Forget forget;
  for (const LogId log : logs) {
    if (log != definitions_log && term_->editor.catalog().queue(log) == nullptr &&
        surroundings_.view.placements().contains(log)) {
      forget.logs.push_back(log);
    }
  }
  if (!forget.logs.empty()) term_->held.push({term_->primary.last(), std::move(forget)});
}

void Keeper::on_view(const controller::ViewUpdate& update, bool members_changed) {
  if (!term_ || !term_->is_loaded) return;
  has_work_ = true;
  if (!update.placed.empty()) term_->editor.recount_primaries();
  if (!is_disc_node_coming()) {
    for (const auto& [address, subscriber] : term_->subscribers) {
      if (subscriber.is_deferred)
        send(surroundings_.postbox, address, subscriber.token, FromKeeper{Resubscribe{}});
    }
  }
  std::vector<LogId> placed;
  placed.reserve(update.placed.size());
  for (const auto& [log, placement] : update.placed) placed.push_back(log);
  forget_placements(placed);
  delete_orphans(members_changed ? term_->editor.catalog().queue_ids() : placed);

  // A node that has just joined the in-sync set is waiting to hear that it counts.
  if (std::find(placed.begin(), placed.end(), definitions_log) == placed.end()) return;
  for (const auto& [address, subscriber] : term_->subscribers) {
    if (subscriber.is_fed) send_update(address, subscriber.token, {});
  }
}

void Keeper::on_link_up(NodeId node) {
  if (!term_) return;
  std::erase_if(term_->subscribers, [&](const auto& entry) {
    if (entry.first.node == node) term_->lapsed[entry.first] = entry.second.token;
    return entry.first.node == node;
  });
  for (const auto& [address, token] : term_->lapsed) {
    if (address.node == node)
      send(surroundings_.postbox, address, token, FromKeeper{Resubscribe{}});
  }
}

bool Keeper::run() {
  if (!std::exchange(has_work_, false) || !term_) return false;
  if (!term_->is_loaded) {
    const Editor::Loading loading = term_->editor.load();
    has_work_ = loading == Editor::Loading::under_way;
    if (loading != Editor::Loading::done) return true;
    finish_loading();
  }
  for (auto& [address, subscriber] : term_->subscribers) {
    if (!subscriber.have) continue;
    Revision revision = term_->editor.records().difference_from(*subscriber.have);
    term_->held.push(
        {term_->primary.last(), Welcome{address, subscriber.token, std::move(revision)}});
    subscriber.have.reset();
  }
  while (!term_->held.empty() && term_->held.front().index <= term_->primary.committed()) {
    publish(term_->held.pop());
  }
  answer_stable();
  return true;
}

void Keeper::finish_loading() {
  term_->is_loaded = true;
  if (!term_->primary.log().marks().contains(seeded_mark)) {
    for (const definitions::Request& request : first_definitions_) {
      if (const auto error = carry_out(request, surroundings_.postbox.self())) {
        log::warning("one of the cluster's first definitions was refused: {}", error->text);
      }
    }
    const Change seeded{.marked = {{seeded_mark, "1"}}, .needs_sync = true};
    term_->held.push({term_->primary.append(seeded), Revision{}});
  }
  std::vector<LogId> placed;
  for (const auto& [log, placement] : surroundings_.view.placements()) placed.push_back(log);
  forget_placements(placed);
  delete_orphans(term_->editor.catalog().queue_ids());
}

void Keeper::publish(Held held) {
  term_->published = held.index;
  if (const Revision* revision = std::get_if<Revision>(&held.news)) {
    for (const auto& [address, subscriber] : term_->subscribers) {
      if (subscriber.is_fed) send_update(address, subscriber.token, *revision);
    }
  } else if (const Welcome* welcome = std::get_if<Welcome>(&held.news)) {
    const auto subscriber = term_->subscribers.find(welcome->to);
    if (subscriber == term_->subscribers.end() || subscriber->second.token != welcome->token)
      return;
    subscriber->second.is_fed = true;
    send_update(welcome->to, welcome->token, welcome->revision);
    send(surroundings_.postbox, welcome->to, welcome->token, FromKeeper{Stable{term_->stable}});
  } else {
    surroundings_.postbox.send(
        {surroundings_.self.node, control_shard}, io::Protocol::to_control,
        controller::ToControl{std::get<controller::Forget>(std::move(held.news))});
  }
}

void Keeper::send_update(io::Address to, Token token, const Revision& revision) {
  const auto& in_sync = term_->primary.placement().in_sync;
  const bool is_counted = std::any_of(in_sync.begin(), in_sync.end(), [&](controller::Replica one) {
    return one.node == to.node && surroundings_.view.is_running(one);
  });
  const bool is_whole = !term_->primary.log().marks().contains(replication::lost_data_mark);
  send(surroundings_.postbox, to, token,
       FromKeeper{
           Update{term_->published, surroundings_.view.index(), is_counted, is_whole, revision}});
}

void Keeper::answer_stable() {
  Index applied = term_->published;
  for (const controller::Replica& one : term_->primary.placement().in_sync) {
    for (const io::Address shard : surroundings_.view.shards_of(one.node)) {
      const auto subscriber = term_->subscribers.find(shard);
      applied = std::min(applied,
                         subscriber == term_->subscribers.end() ? 0 : subscriber->second.applied);
    }
  }
  if (applied > term_->stable) {
    term_->stable = applied;
    for (const auto& [address, subscriber] : term_->subscribers) {
      if (subscriber.is_fed)
        send(surroundings_.postbox, address, subscriber.token, FromKeeper{Stable{applied}});
    }
  }
  while (!term_->unanswered.empty() && term_->unanswered.front().index <= term_->stable) {
    Unanswered answer = term_->unanswered.pop();
    send(surroundings_.postbox, answer.to, answer.token, FromKeeper{std::move(answer.done)});
  }
}

}  // namespace warren::registry
