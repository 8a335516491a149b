#include "metering/history.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/codec.h"

namespace warren::metering {
namespace {

using Numbers = std::array<std::uint64_t, History::width_max>;

constexpr std::uint8_t thinning_interval_entries = 24;

constexpr Period periods(Duration duration) {
  return duration / std::chrono::milliseconds(period_ms);
}

// The first period of the stretch into which `period` is merged, or zero if it is to be dropped.
// Each age has the slack that a chart of that length needs for its oldest sample.
Period stretch_of(Period period, Period now, Retention retention) {
  constexpr std::pair<Duration, Duration> ages_and_steps[] = {
      {10min + 5s, 5s}, {1h + 1min, 1min}, {8h + 10min, 10min}, {24h + 30min, 30min}};
  for (const auto& [age, step] : std::span(ages_and_steps, retention == Retention::day ? 4 : 2)) {
    if (now - period <= periods(age)) return period - period % periods(step);
  }
  return 0;
}

// Zigzag coding keeps a small fall as short as a small rise.
void pack_changes(Encoder& encoder, History::Changes changes) {
  for (const std::uint64_t change : changes) encoder((change << 1) ^ (0 - (change >> 63)));
}

}  // namespace

// Walks the packed entries from the newest.
class History::Cursor {
 public:
  Cursor(const History& history, std::size_t width)
      : decoder_(std::string_view(history.packed_)),
        period_(history.newest_packed_),
        width_(width) {}

  bool at_end() const { return decoder_.at_end(); }
  Period period() const { return period_; }

  void add_next_to(Numbers& sums) {
    std::uint64_t number = 0;
    for (std::size_t at = 0; at < width_; ++at) {
      decoder_(number);
      sums[at] += (number >> 1) ^ (0 - (number & 1));
    }
    decoder_(number);
    period_ -= static_cast<Period>(number);
  }

 private:
  Decoder decoder_;
  Period period_;
  std::size_t width_;
};

void History::turn_to(Period next, std::span<std::uint64_t> changes) {
  if (next == open_period_ - 1) return;  // The clock was set back a little.
  if (next < open_period_) {
    packed_.clear();
  } else if (std::any_of(changes.begin(), changes.end(), [](auto one) { return one != 0; })) {
    std::string entry;
    Encoder encoder(entry);
    pack_changes(encoder, changes);
    encoder(packed_.empty() ? 0 : open_period_ - newest_packed_);
    packed_.insert(0, entry);
    newest_packed_ = open_period_;
    if (++filed_since_thinning_ == thinning_interval_entries) thin(next, changes.size());
  }
  std::fill(changes.begin(), changes.end(), 0);
  open_period_ = next;
}

void History::thin(Period now, std::size_t width) {
  filed_since_thinning_ = 0;
  std::string kept;
  Encoder encoder(kept);
  Cursor cursor(*this, width);
  const auto next_stretch = [&] {
    return cursor.at_end() ? 0 : stretch_of(cursor.period(), now, retention_);
  };
  newest_packed_ = next_stretch();
  for (Period stretch = newest_packed_; stretch > 0; stretch = next_stretch()) {
    Numbers sums{};
    while (next_stretch() >= stretch) cursor.add_next_to(sums);
    pack_changes(encoder, {sums.data(), width});
    encoder(next_stretch() <= 0 ? 0 : stretch - next_stretch());
  }
  kept.shrink_to_fit();
  packed_.swap(kept);
}

std::vector<Series> History::read(Changes values, Changes changes, WallMillis now,
                                  Window window) const {
  const std::size_t width = values.size();
  std::vector<Series> series(width);
  // What lies in the future was counted before the clock was set back, at an unknown time.
  const bool is_dated = open_period_ <= now / period_ms + 1;
  const auto changes_since = [&](Period start, Cursor& cursor, Numbers& filed) {
    if (!is_dated || open_period_ < start) return Numbers{};
    while (!cursor.at_end() && cursor.period() >= start) cursor.add_next_to(filed);
    Numbers all = filed;
    for (std::size_t at = 0; at < width; ++at) all[at] += changes[at];
    return all;
  };

  Cursor for_rates(*this, width);
  Numbers filed{};
  const Period rate_start = now / period_ms - 1;
  const Numbers recent = changes_since(rate_start, for_rates, filed);
  const auto elapsed_ms = static_cast<double>(now - rate_start * period_ms);
  for (std::size_t at = 0; at < width; ++at) {
    const auto change = static_cast<double>(static_cast<std::int64_t>(recent[at]));
    series[at] = {values[at], static_cast<std::int64_t>(change * 1e6 / elapsed_ms)};
  }

  Cursor for_samples(*this, width);
  filed = {};
  for (std::size_t sample = 0; sample < window.count; ++sample) {
    const Numbers later = changes_since(window.time_of(sample) / period_ms, for_samples, filed);
    for (std::size_t at = 0; at < width; ++at) series[at].samples.push_back(values[at] - later[at]);
  }
  return series;
}

}  // namespace warren::metering
