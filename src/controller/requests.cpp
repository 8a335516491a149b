#include "controller/requests.h"

#include <fmt/core.h>

#include <utility>

#include "base/overloaded.h"
#include "controller/timing.h"

namespace warren::controller {
namespace {

constexpr std::size_t batch_items_max = 2048;
constexpr std::size_t batches_max = 512;

// Says which member the change is about, as the state first shows it.
void pin(Change& change, const State& state) {
  if (auto* admit = std::get_if<Admit>(&change)) {
    if (const Member* namesake = state.member_named(admit->member.name)) {
      admit->replaces = namesake->id;
    }
  } else if (auto* drain = std::get_if<Drain>(&change)) {
    if (const Member* known = state.member(drain->replica.node))
      drain->replica = replica_of(*known);
  }
}

// Empty while the change may yet be made.
std::optional<Status> outcome_of(const Change& change, const State& state, const Contacts& contacts,
                                 bool is_overdue) {
  if (state.reflects(change)) return Status();
  const auto node = subject_of(change);
  const Member* subject = node ? state.member(*node) : nullptr;
  if (subject != nullptr && subject->presence == Presence::up &&
      (is_overdue || (contacts.is_reachable(subject->id) && !contacts.is_stopping(subject->id)))) {
    return Error{
        fmt::format("{} is a running member of this cluster; stop_app stops it", subject->name)};
  }
  if (Status allowed = state.allows(change); !allowed) return allowed;
  return std::nullopt;
}

}  // namespace

template <class Kind, class Item>
void RequestQueue::add_items(std::vector<Item> Kind::*list, Kind& request, Instant now) {
  for (Item& item : request.*list) {
    Kind* open = batches_.empty() ? nullptr : std::get_if<Kind>(&batches_.back().request);
    if (open == nullptr || (open->*list).size() >= batch_items_max) {
      open = &std::get<Kind>(batches_.emplace_back(Batch{Kind{}, now}).request);
    }
    (open->*list).push_back(std::move(item));
  }
}

void RequestQueue::add(Request request, Instant now) {
  expire(now);
  std::visit(Overloaded{
                 [&](Change& change) {
                   batches_.push_back({std::move(change), now});
                 },
                 [&](Place& place) { add_items(&Place::placements, place, now); },
                 [&](Forget& forget) { add_items(&Forget::logs, forget, now); },
             },
             request);
  while (batches_.size() > batches_max) batches_.pop_front();
}

void RequestQueue::expire(Instant now) {
  while (!batches_.empty() && now - batches_.front().since > request_patience) batches_.pop_front();
}

std::optional<Request> RequestQueue::take() {
  if (batches_.empty()) return std::nullopt;
  Request request = std::move(batches_.front().request);
  batches_.pop_front();
  return request;
}

std::optional<Command> command_for(Request request, const State& state) {
  if (auto* place = std::get_if<Place>(&request)) {
    std::erase_if(place->placements, [&state](const auto& wanted) {
      return wanted.second.version <= state.version_of(wanted.first);
    });
    if (place->placements.empty()) return std::nullopt;
  }
  if (auto* change = std::get_if<Change>(&request); change && !state.is_ready_for(*change)) {
    return std::nullopt;
  }
  return std::visit([](auto& held) { return Command(std::move(held)); }, request);
}

void PendingChanges::add(Change change, Controller::Done done, Instant now) {
  waiting_.push_back({std::move(change), std::move(done), now + change_timeout, now});
}

void PendingChanges::tick(const State* state, const Contacts& contacts, RequestQueue& requests,
                          Instant now) {
  // A callback may call `add`.
  for (Waiting& waiting : std::exchange(waiting_, {})) {
    const bool is_overdue = now >= waiting.give_up_at;
    std::optional<Status> outcome;
    if (state != nullptr) {
      if (waiting.asked_at_index == 0) pin(waiting.change, *state);
      outcome = outcome_of(waiting.change, *state, contacts, is_overdue);
    }
    if (outcome || is_overdue) {
      waiting.done(outcome.value_or(Error{fmt::format(
          "no majority of the cluster's voters answered in {} s", change_timeout / 1s)}));
      continue;
    }
    // Any entry may be the one that the change waits for: its subject's fencing, or loss of a vote.
    if (state != nullptr && (now >= waiting.ask_at || state->index() > waiting.asked_at_index)) {
      waiting.ask_at = now + change_retry_interval;
      waiting.asked_at_index = state->index();
      requests.add(waiting.change, now);
    }
    waiting_.push_back(std::move(waiting));
  }
}

void PendingChanges::fail_all(const Error& error) {
  for (const Waiting& waiting : std::exchange(waiting_, {})) waiting.done(error);
}

}  // namespace warren::controller
