#include "replication/replicator.h"

#include <algorithm>

#include "base/log.h"
#include "base/overloaded.h"

namespace warren::replication {
namespace {

constexpr Duration ask_interval = 250ms;

constexpr Duration spare_copy_interval = 10s;

}  // namespace

Replicator::Replicator(const Surroundings& surroundings, storage::Store& store)
    : context_(surroundings, store) {
  for (const LogId log : store.logs()) recovered_.insert(log);
}

Replicator::Tracked* Replicator::find(LogId log) {
  const auto found = logs_.find(log);
  return found == logs_.end() ? nullptr : &found->second;
}

const Placement& Replicator::placement_of(const Tracked& tracked) const {
  return context_.view.placement(tracked.facts.id, tracked.facts.terms.first);
}

storage::Log& Replicator::log_of(Tracked& tracked) {
  if (tracked.log == nullptr) {
    tracked.log = &context_.store.log(tracked.facts.id, tracked.facts.terms.durable);
  }
  return *tracked.log;
}

const storage::Log* Replicator::stored(LogId log) const {
  const auto found = logs_.find(log);
  return found == logs_.end() ? nullptr : found->second.log;
}

bool Replicator::should_leave(const Tracked& tracked) const {
  const Placement& placement = placement_of(tracked);
  return tracked.log != nullptr && tracked.log->damaged() && placement.in_sync.size() > 1 &&
         is_in_sync(placement, context_.self.node);
}

bool Replicator::awaits_fencing() const {
  const auto found = logs_.find(definitions_log);
  return found != logs_.end() && should_leave(found->second) &&
         is_in_sync(placement_of(found->second), context_.self);
}

void Replicator::track(LogId log, LogTerms terms, Leader& leader) {
  Tracked& tracked = logs_[log];
  tracked.facts.id = log;
  tracked.facts.terms = std::move(terms);
  tracked.leader = &leader;
  const bool was_recovered = recovered_.erase(log) > 0;
  if (log == definitions_log && !context_.view.is_disc(context_.self.node)) {
    context_.store.erase(log);
    tracked.log = &definitions_in_memory_;
  } else if (was_recovered) {
    log_of(tracked);
  }
  take_part(tracked);
}

void Replicator::untrack(LogId log) {
  if (Tracked* tracked = find(log)) stop_leading(*tracked);
  logs_.erase(log);
  context_.schedule.forget(log);
}

void Replicator::erase(LogId log) {
  untrack(log);
  context_.store.erase(log);
}

void Replicator::erase_untracked() {
  for (const LogId log : std::exchange(recovered_, {})) context_.store.erase(log);
}

void Replicator::on_view(const controller::ViewUpdate& update, bool members_changed) {
  if (members_changed) begin_sweep();
  for (const auto& [log, placement] : update.placed) {
    if (Tracked* tracked = find(log)) take_part(*tracked);
  }
}

void Replicator::begin_sweep() {
  for (auto& [log, tracked] : logs_) {
    if (is_urgent(tracked)) {
      take_part(tracked);
    } else if (!std::exchange(tracked.awaits_sweep, true)) {
      sweep_.add(log);
    }
    tracked.is_hurried = false;
  }
}

bool Replicator::is_urgent(const Tracked& tracked) {
  return tracked.is_hurried || tracked.facts.id == definitions_log ||
         (tracked.primary && tracked.primary->committed() < tracked.primary->last());
}

void Replicator::take_part(Tracked& tracked) {
  tracked.awaits_sweep = false;
  const Placement& placement = placement_of(tracked);
  const bool in_sync = is_in_sync(placement, context_.self.node);
  if (tracked.backup && tracked.backup->epoch() != placement.epoch) tracked.backup.reset();
  if (tracked.primary && (tracked.primary->epoch() != placement.epoch || !in_sync)) {
    stop_leading(tracked);
  }
  if (in_sync && placement.primary == context_.self && tracked.led != placement.epoch) {
    start_leading(tracked);
  }
  if (tracked.primary) {
    tracked.primary->on_cluster_changed();
    tracked.leader->on_log_advanced(tracked.facts.id);
  }
  tracked.ask_at = Instant::min();
  context_.schedule.touch(tracked.facts.id);
}

void Replicator::start_leading(Tracked& tracked) {
  const Placement& placement = placement_of(tracked);
  storage::Log& log = log_of(tracked);
  tracked.led = placement.epoch;
  Marks marks = log.marks();

  if (log.damaged()) {
    if (placement.in_sync.size() > 1) return;
    marks[lost_data_mark] = marks[outdated_mark] = "1";
    log::error("log {:016x} is damaged and has no other in-sync copy; it goes on with {} messages",
               raw(tracked.facts.id), log.live().count());
  }
  if (log.damaged() || !log.staged().empty()) {
    // A mirror that is promoted although it was not in sync keeps whatever it had been sent.
    IdSet kept = log.live();
    if (tracked.claimed_while_stale == placement.epoch) kept.add(log.staged());
    log.install(kept, std::move(marks));
  }
  tracked.primary = std::make_unique<Primary>(context_, tracked.facts, log);
  tracked.leader->on_lead_started(*tracked.primary);
}

void Replicator::stop_leading(Tracked& tracked) {
  if (!tracked.primary) return;
  tracked.leader->on_lead_ended(tracked.facts.id);
  tracked.primary.reset();
}

// The placement that this node should ask for, when it does not lead: without itself, or with
// itself as the primary.
std::optional<Placement> Replicator::wish_of(const Tracked& tracked) const {
  const Placement& placement = placement_of(tracked);
  const Replica self = context_.self;
  const ClusterView& view = context_.view;

  const LogFacts& facts = tracked.facts;
  const bool in_sync = is_in_sync(placement, self.node);
  if (should_leave(tracked)) {
    if (facts.id == definitions_log && awaits_fencing()) return {};
    Placement without{placement.version + 1, placement.epoch, placement.primary, placement.in_sync};
    std::erase_if(without.in_sync, [&](Replica one) { return one.node == self.node; });
    complete(without, placement, 1);
    return without;
  }
  const bool gave_up = in_sync && placement.primary == self;
  if (!gave_up &&
      (is_led(placement, view) || heir(facts.id, facts.terms, placement, view) != self.node))
    return {};
  Placement next = takeover(facts.id, facts.terms, placement, self, view);
  if (context_.store.has_doubtful_tail()) prefer_another(next, facts.id, placement, view);
  return next;
}

// Once the claim of a stale copy is granted, only a mark in that copy says that it was stale.
void Replicator::mark_if_stale(Tracked& tracked, Epoch claimed) {
  const Placement& placement = placement_of(tracked);
  const NodeId self = context_.self.node;
  // The controller lists a copy that an operator has forced into the set without an incarnation.
  const bool is_stale = !is_in_sync(placement, self) || is_in_sync(placement, Replica{self});
  if (!is_stale || claimed == placement.epoch || tracked.facts.id == definitions_log) return;
  if (std::exchange(tracked.claimed_while_stale, claimed) == claimed) return;
  const storage::Ticket ticket =
      log_of(tracked).apply({.marked = {{outdated_mark, "1"}}, .needs_sync = true});
  if (ticket <= context_.store.reached()) return;
  tracked.marked_at = ticket;
  context_.awaited.emplace(ticket, tracked.facts.id);
}

void Replicator::ask_to_reopen(Tracked& tracked) {
  tracked.backup.reset();
  report_copy(tracked);
}

void Replicator::report_copy(Tracked& tracked) {
  const NodeId primary = placement_of(tracked).primary.node;
  if (tracked.log == nullptr || primary == context_.self.node) return;
  context_.send(primary, tracked.facts.id, tracked.backup ? tracked.backup->token() : Token{},
                Reopen{context_.gate.horizon()});
}

// Returns when to ask again.
Instant Replicator::ask_for_changes(Tracked& tracked) {
  const Instant now = context_.clock.now();
  const Placement& placement = placement_of(tracked);
  const bool in_sync = is_in_sync(placement, context_.self.node);
  if (!tracked.primary && context_.view.is_running(context_.self)) {
    // A store that has lost the whole log finds that out only when it is asked for it.
    if (in_sync) log_of(tracked);
    if (std::optional<Placement> wish = wish_of(tracked)) {
      mark_if_stale(tracked, wish->epoch);
      if (tracked.marked_at) return never;
      context_.proposals.placements.emplace_back(tracked.facts.id, std::move(*wish));
      return now + ask_interval;
    }
  }
  // Only the primary knows whether a copy outside the in-sync set is still wanted, and its Release
  // may be lost.
  if (tracked.log == nullptr || in_sync || !is_led(placement, context_.view)) return never;
  report_copy(tracked);
  return now + spare_copy_interval;
}

void Replicator::on_message(io::Address from, Decoder& decoder) {
  LogId log{};
  Token token{};
  Message message;
  decoder(log, token, message);
  if (!decoder.ok()) return;

  Tracked* tracked = find(log);
  const Gate::Conversation conversation{from, io::Protocol::replication, log};
  if (const Open* open = std::get_if<Open>(&message)) {
    context_.gate.pass(conversation, open->horizon, tracked != nullptr || log == definitions_log,
                       [=, this, open = *open] { on_open(from.node, log, token, open); });
  } else if (const Reopen* reopen = std::get_if<Reopen>(&message)) {
    context_.gate.pass(conversation, reopen->horizon, true, [=, this] {
      Tracked* led = find(log);
      if (led == nullptr || !led->primary) return;
      led->primary->on_reopen(from.node, token);
      context_.schedule.touch(log);
    });
  } else if (tracked != nullptr) {
    on_conversation(*tracked, from.node, token, message);
    context_.schedule.touch(log);
  }
}

void Replicator::on_open(NodeId from, LogId log, Token token, const Open& open) {
  Tracked* tracked = find(log);
  if (tracked == nullptr || open.backup != context_.self.incarnation) return;
  const Placement& placement = placement_of(*tracked);
  if (open.epoch != placement.epoch || from != placement.primary.node) return;
  tracked->backup =
      std::make_unique<Backup>(context_, log, log_of(*tracked), from, open.epoch, token);
  tracked->ask_at = std::min(tracked->ask_at, context_.clock.now() + spare_copy_interval);
  context_.schedule.touch(log);
}

void Replicator::on_conversation(Tracked& tracked, NodeId from, Token token, Message& message) {
  // A full disk keeps its reserve for the logs that count on it. The primary tries again later.
  if (std::holds_alternative<Stage>(message) && context_.store.lacks_space() &&
      tracked.facts.id != definitions_log &&
      !is_in_sync(placement_of(tracked), context_.self.node)) {
    tracked.backup.reset();
  }
  Primary* primary = tracked.primary.get();
  Backup* backup =
      tracked.backup && tracked.backup->token() == token ? tracked.backup.get() : nullptr;
  std::visit(Overloaded{
                 [&](const Append& append) {
                   if (backup != nullptr) backup->on_append(append);
                 },
                 [&](const Stage& stage) {
                   if (backup != nullptr) backup->on_stage(stage);
                 },
                 [&](Install& install) {
                   if (backup != nullptr && !backup->on_install(std::move(install))) {
                     ask_to_reopen(tracked);
                   }
                 },
                 [&](Release release) { on_release(tracked, release); },
                 [&](const Have& have) {
                   if (primary != nullptr) primary->on_have(from, token, have);
                 },
                 [&](Progress progress) {
                   if (primary != nullptr) primary->on_progress(from, token, progress);
                 },
                 [&](Instruction instruction) {
                   if (primary != nullptr) primary->on_instruction(instruction);
                 },
                 [&](Hurry) { tracked.is_hurried = true; },
                 [](const Open&) {},
                 [](const Reopen&) {},
             },
             message);
}

void Replicator::on_release(Tracked& tracked, Release release) {
  // The primary does not list this node, and cannot without a new Open, which would come later.
  if (release.epoch != placement_of(tracked).epoch || tracked.primary ||
      tracked.log == &definitions_in_memory_)
    return;
  tracked.backup.reset();
  tracked.log = nullptr;
  context_.store.erase(tracked.facts.id);
}

void Replicator::on_link_up(NodeId node) {
  for (auto& [log, tracked] : logs_) {
    if (tracked.primary) {
      tracked.primary->reopen(node);
      context_.schedule.touch(log);
    } else if (placement_of(tracked).primary.node == node) {
      ask_to_reopen(tracked);
    }
  }
}

void Replicator::on_reached(storage::Ticket ticket) {
  for (auto& awaited = context_.awaited; !awaited.empty() && awaited.top().first <= ticket;
       awaited.pop()) {
    context_.schedule.touch(awaited.top().second);
  }
}

void Replicator::on_loaded(LogId log) {
  Tracked* tracked = find(log);
  if (tracked == nullptr || !tracked->primary) return;
  context_.schedule.touch(log);
  tracked->leader->on_log_advanced(log);
}

void Replicator::on_damaged(LogId log) {
  Tracked* tracked = find(log);
  if (tracked == nullptr) return;
  // A primary that went on would install its loss on the healthy copies.
  stop_leading(*tracked);
  ask_to_reopen(*tracked);
  take_part(*tracked);
}

void Replicator::run(Tracked& tracked) {
  const LogId log = tracked.facts.id;
  if (tracked.awaits_sweep && is_urgent(tracked)) take_part(tracked);
  if (tracked.backup) tracked.backup->report();
  if (tracked.primary) {
    Primary& primary = *tracked.primary;
    const auto before = std::pair(primary.committed(), primary.is_handing_over());
    primary.run();
    if (before != std::pair(primary.committed(), primary.is_handing_over()))
      tracked.leader->on_log_advanced(log);
  }
  if (tracked.marked_at && *tracked.marked_at <= context_.store.reached()) {
    tracked.marked_at.reset();
    tracked.ask_at = Instant::min();
  }
  if (context_.clock.now() >= tracked.ask_at) tracked.ask_at = ask_for_changes(tracked);
  context_.schedule.wake_at(log, tracked.ask_at);
}

Instant Replicator::next() const {
  return std::min(context_.schedule.next(context_.clock.now()), sweep_.next());
}

bool Replicator::run() {
  for (const LogId log : sweep_.take_step(context_.clock.now())) {
    Tracked* tracked = find(log);
    if (tracked != nullptr && tracked->awaits_sweep) take_part(*tracked);
  }
  const std::vector<LogId>& due = context_.schedule.take_due(context_.clock.now());
  for (const LogId log : due) {
    if (Tracked* tracked = find(log)) run(*tracked);
  }
  for (auto& [node, budget] : context_.budgets) {
    while (budget.bytes < CopyBudget::bytes_max && !budget.waiting.empty()) {
      const LogId log = budget.waiting.extract(budget.waiting.begin()).value();
      if (Tracked* tracked = find(log)) run(*tracked);
    }
  }
  if (!context_.proposals.placements.empty()) {
    context_.postbox.send({context_.self.node, control_shard}, io::Protocol::to_control,
                          controller::ToControl{std::exchange(context_.proposals, {})});
  }
  return !due.empty();
}

}  // namespace warren::replication
