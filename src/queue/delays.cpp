#include "queue/delays.h"

#include <algorithm>
#include <bit>

namespace warren::queue {
namespace {

// Two nodes here, and the gap that its release may leave in the store's sets of ids.
constexpr std::uint64_t stretch_bytes = 256;
// From either of these on, runs are worth a load.
constexpr std::uint64_t loaded_run_bytes_min = 16 << 10;
constexpr std::uint64_t loaded_runs_min = 16;
// Half of the index is kept for messages that are due within this, to spare them further moves.
constexpr WallMillis imminent_ms = 1000;
constexpr std::uint64_t moves_bytes_max = 512 << 10;
constexpr std::uint64_t move_overhead_bytes = 256;

// The delays of one lane: from `shortest_ms` to `spread_ms` more.
struct DelayLane {
  explicit DelayLane(std::uint8_t lane) {
    const int shift = std::max(lane / 4 - 1, 0);
    shortest_ms = WallMillis{lane - 4 * shift} << shift;
    spread_ms = (WallMillis{1} << shift) - 1;
  }

  // A little early, so that moves are done before any release has to wait for them.
  WallMillis advance_at(WallMillis bound) const { return bound - spread_ms / 2; }
  // Then the clock has been set back, and what follows in the lane may be due much sooner.
  bool is_too_far(WallMillis bound, WallMillis now) const { return bound - now > shortest_ms; }
  bool may_advance(WallMillis bound, WallMillis now) const {
    return advance_at(bound) <= now || is_too_far(bound, now);
  }

  WallMillis shortest_ms;
  WallMillis spread_ms;
};

}  // namespace

std::uint64_t Delays::Stretch::cost_bytes() const {
  return stretch_bytes + at_hand.batch.bytes.size();
}

// Four lanes for each doubling.
std::uint8_t Delays::lane_for(std::uint64_t delay_ms) {
  const std::uint64_t capped = std::min(delay_ms, std::uint64_t{1} << 60);
  const std::uint64_t shift = std::bit_width(capped >> 3);
  return static_cast<std::uint8_t>(shift * 4 + (capped >> shift));
}

void Delays::add(const IdSet& ids) {
  for (const IdRange& range : ids) {
    in_lanes_.add(range);
    lanes_.try_emplace(range.first.lane());
  }
}

Delays::Step Delays::next(WallMillis now) {
  while (true) {
    if (may_release(now)) {
      if (auto step = release_earliest()) return std::move(*step);
    } else if (const auto lane = lane_to_advance(now)) {
      if (auto step = advance(*lane, now)) return std::move(*step);
    } else {
      return Idle{};
    }
  }
}

WallMillis Delays::wake_at(WallMillis now) const {
  WallMillis earliest = 0;
  const auto consider = [&](WallMillis time) {
    if (time > now && (earliest == 0 || time < earliest)) earliest = time;
  };
  if (!by_due_.empty()) consider(by_due_.begin()->first);
  for (const auto& [number, lane] : lanes_) consider(DelayLane(number).advance_at(lane.bound));
  return earliest;
}

bool Delays::close_moves() {
  return moves_.bytes > 0 && !std::exchange(moves_.is_closed, true);
}

bool Delays::may_release(WallMillis now) const {
  if (by_due_.empty()) return false;
  const WallMillis due = by_due_.begin()->first;
  if (due > now) return false;
  // More is overdue than can be sorted.
  if (stake_.share().is_overdrawn()) return true;
  return due < moves_.first_due &&
         std::all_of(lanes_.begin(), lanes_.end(),
                     [due](const auto& lane) { return due <= lane.second.bound; });
}

std::optional<Delays::Step> Delays::release_earliest() {
  const auto [listed_due, first] = *by_due_.begin();
  const auto entry = stretches_.find(first);
  const Stretch stretch = entry->second;
  const std::optional<Run> run =
      stretch.at_hand.batch.count > 0 ? stretch.at_hand : log_.read(first);
  if (!run) return Idle{};
  by_due_.erase(by_due_.begin());
  if (run->expires_at > listed_due) {
    by_due_.emplace(run->expires_at, first);
    return std::nullopt;
  }
  stretches_.erase(entry);
  stake_.set(stake_.bytes() - stretch.cost_bytes());
  const IdRange due{first, std::min<std::uint64_t>(stretch.count, run->batch.count)};
  if (due.count < stretch.count) index(due.end(), listed_due, {stretch.count - due.count});
  return Release{due, stretch.at_hand};
}

std::optional<std::uint8_t> Delays::lane_to_advance(WallMillis now) const {
  std::optional<std::uint8_t> chosen;
  WallMillis lowest = INT64_MAX;
  for (const auto& [number, lane] : lanes_) {
    if (lane.bound >= lowest || !DelayLane(number).may_advance(lane.bound, now)) continue;
    chosen = number;
    lowest = lane.bound;
  }
  return chosen;
}

std::optional<Delays::Step> Delays::advance(std::uint8_t lane, WallMillis now) {
  const IdRange front = *front_of(lane);
  std::optional<Run> stored = log_.read(front.first);
  if (!stored) return Idle{};
  Run run = stored->take_front(front.count);

  // Whatever follows came later, with a delay that is at most the spread shorter.
  const DelayLane delays(lane);
  WallMillis& bound = lanes_.at(lane).bound;
  if (delays.is_too_far(bound, now)) bound = 0;
  bound = std::max(bound, run.expires_at - delays.spread_ms);
  if (!delays.may_advance(bound, now)) return std::nullopt;

  if (try_to_index(run, now)) {
    take_front(run);
    return std::nullopt;
  }
  if (moves_.is_closed || moves_.bytes >= moves_bytes_max) return Idle{};
  moves_.bytes += run.batch.bytes.size() + move_overhead_bytes;
  moves_.first_due = std::min(moves_.first_due, run.expires_at);
  take_front(run);
  const std::uint8_t better_lane = lane_for(run.expires_at - now);
  return Move{std::move(run), better_lane};
}

std::optional<IdRange> Delays::front_of(std::uint8_t lane) const {
  const auto front = in_lanes_.first_from(MessageId::first_of(lane, Epoch{}));
  return front && front->first.lane() == lane ? front : std::nullopt;
}

void Delays::take_front(const Run& run) {
  Lane& lane = lanes_.at(run.first.lane());
  const bool is_in_order = std::exchange(lane.last_due, run.expires_at) <= run.expires_at;
  lane.runs_in_order = is_in_order ? lane.runs_in_order + 1 : 1;
  in_lanes_.remove(run.ids());
  if (!front_of(run.first.lane())) lanes_.erase(run.first.lane());
}

// One that is overdue always goes in. If that overdraws the index, a release follows at once.
bool Delays::try_to_index(const Run& run, WallMillis now) {
  const Lane& lane = lanes_.at(run.first.lane());
  const bool is_in_order = lane.runs_in_order > 0 && lane.last_due <= run.expires_at;
  if (auto before = stretches_.lower_bound(run.first);
      is_in_order && before != stretches_.begin()) {
    auto& [first, stretch] = *--before;
    if (first + stretch.count == run.first && stretch.at_hand.batch.count == 0) {
      stretch.count += run.batch.count;
      return true;
    }
  }
  const std::uint64_t run_bytes = run.batch.bytes.size();
  const bool is_worth_a_load =
      run_bytes >= loaded_run_bytes_min || (is_in_order && lane.runs_in_order >= loaded_runs_min);
  const Share& memory = stake_.share();
  const WallMillis left_ms = run.expires_at - now;
  const std::uint64_t needed_bytes = stretch_bytes + (is_worth_a_load ? 0 : run_bytes) +
                                     (left_ms > imminent_ms ? memory.capacity_bytes() / 2 : 0);
  if (left_ms > 0 && memory.free_bytes() < needed_bytes) return false;

  Stretch stretch{run.batch.count};
  if (!is_worth_a_load) {
    stretch.at_hand = run;
    stretch.at_hand.batch.bytes = Bytes::copy_of(run.batch.bytes.view());
  }
  index(run.first, run.expires_at, std::move(stretch));
  return true;
}

void Delays::index(MessageId first, WallMillis due, Stretch stretch) {
  stake_.set(stake_.bytes() + stretch.cost_bytes());
  stretches_.emplace(first, std::move(stretch));
  by_due_.emplace(due, first);
}

}  // namespace warren::queue
