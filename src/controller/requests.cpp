#include "controller/requests.h"

#include <fmt/core.h>

#include <utility>

#include "base/overloaded.h"
#include "controller/timing.h"

namespace warren::controller {
namespace {

constexpr std::size_t batch_items_max = 2048;
constexpr std::size_t batches_max = 512;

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
                 [&](Admit& admit) {
                   batches_.push_back({std::move(admit), now});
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
  return std::visit([](auto& held) { return Command(std::move(held)); }, request);
}

void Admissions::add(Member newcomer, Done done, Instant now) {
  waiting_.push_back({std::move(newcomer), std::move(done), now, now + admit_timeout});
}

std::optional<Result<Invitation>> Admissions::outcome(const Waiting& waiting, const State* state,
                                                      Instant now) const {
  const Member& newcomer = waiting.newcomer;
  if (state != nullptr) {
    if (const Status allowed = state->can_admit(newcomer); !allowed) return allowed.error();
    if (state->member(newcomer.id) != nullptr) {
      return Invitation{cluster_, newcomer.id, state->members()};
    }
  }
  if (now < waiting.give_up_at) return std::nullopt;
  return Error{fmt::format("could not add {}: no majority of the cluster's voters answered in {} s",
                           newcomer.name, admit_timeout / 1s)};
}

void Admissions::tick(const State* state, RequestQueue& requests, Instant now) {
  // A callback may call `add`.
  for (Waiting& waiting : std::exchange(waiting_, {})) {
    if (auto result = outcome(waiting, state, now)) {
      waiting.done(std::move(*result));
      continue;
    }
    if (state != nullptr && now >= waiting.ask_at) {
      waiting.ask_at = now + admit_retry_interval;
      Admit admit{.member = waiting.newcomer};
      if (const Member* namesake = state->member_named(admit.member.name)) {
        admit.replaces = namesake->id;
      }
      requests.add(std::move(admit), now);
    }
    waiting_.push_back(std::move(waiting));
  }
}

void Admissions::fail_all(const Error& error) {
  for (const Waiting& waiting : std::exchange(waiting_, {})) waiting.done(error);
}

}  // namespace warren::controller
