#include "metering/meter.h"

#include <gmock/gmock.h>

#include <map>

#include "base/random.h"

namespace warren::metering {
namespace {

using testing::ElementsAre;

constexpr WallMillis midnight = WallMillis{20'000} * 24 * 3600 * 1000;
constexpr WallMillis second = 1000;
constexpr WallMillis hour = 3600 * second;

TEST(Meter, ReadsAsEmptyUntilSomethingIsCounted) {
  EXPECT_TRUE(Meter<Octets>().read(midnight).empty());
}

TEST(Meter, ASteadyFlowHasItsRateAtAnyMomentAndNoneTenSecondsAfterItStops) {
  Meter<Octets> meter;
  WallMillis now = midnight;
  for (; now < midnight + 30 * second; now += 100) {
    if (now >= midnight + 5 * second) {
      EXPECT_DOUBLE_EQ(meter.read(now)[Octets::sent].rate(), 70);
    }
    meter.add(Octets::sent, 7, now);
  }
  const Series later = meter.read(now + 10 * second)[Octets::sent];
  EXPECT_EQ(later.value, 2100U);
  EXPECT_EQ(later.rate(), 0);
}

TEST(Meter, SamplesFollowALengthUpAndDownAcrossQuietTimes) {
  Meter<Length> meter;
  meter.add(Length::ready, 10, midnight + 1 * second);
  meter.add(Length::ready, 0 - std::uint64_t{4}, midnight + 16 * second);
  const Series ready =
      meter.read(midnight + 20 * second, {midnight + 20 * second, 5000, 5})[Length::ready];
  EXPECT_THAT(ready.samples, ElementsAre(6, 10, 10, 10, 0));
  EXPECT_DOUBLE_EQ(ready.rate(), -0.8);
}

TEST(Meter, EveryChartOfADayIsExactFromAFewKilobytes) {
  Meter<Octets> meter(Retention::day);
  Random random(1);
  std::map<WallMillis, std::uint64_t> totals_before;
  WallMillis now = midnight;
  for (; now < midnight + 30 * hour; now += 1 + static_cast<WallMillis>(random.below(9000))) {
    totals_before[now] = meter[Octets::sent];
    meter.add(Octets::sent, random.below(1'000'000), now);
  }
  totals_before[now] = meter[Octets::sent];
  EXPECT_LT(meter.history_bytes(), 4096U);

  for (const auto& [age_seconds, step_seconds] :
       {std::pair(600, 5), {3600, 60}, {28'800, 600}, {86'400, 1800}}) {
    const auto step_ms = static_cast<std::uint32_t>(step_seconds * 1000);
    const Window window{now - now % step_ms, step_ms,
                        static_cast<std::uint16_t>(age_seconds / step_seconds + 1)};
    const Series sent = meter.read(now, window)[Octets::sent];
    for (std::size_t at = 0; at < window.count; ++at) {
      ASSERT_EQ(sent.samples.at(at), totals_before.lower_bound(window.time_of(at))->second)
          << age_seconds << " " << at;
    }
  }
}

TEST(Meter, AQuietMeterGivesUpItsHistoryButNotItsTotal) {
  Meter<Octets> meter;
  for (WallMillis at = 0; at < hour; at += second) meter.add(Octets::sent, 1, midnight + at);
  ASSERT_GT(meter.history_bytes(), 100U);
  meter.thin(midnight + 3 * hour);
  EXPECT_EQ(meter.history_bytes(), Meter<Octets>().history_bytes());
  EXPECT_EQ(meter[Octets::sent], 3600U);
}

TEST(Meter, AClockThatIsSetBackSpoilsNeitherTotalsNorRates) {
  Meter<Octets> meter;
  meter.add(Octets::sent, 1'000'000, midnight + hour);
  EXPECT_EQ(meter.read(midnight)[Octets::sent].rate(), 0);
  meter.add(Octets::sent, 5, midnight);
  const Series sent = meter.read(midnight)[Octets::sent];
  EXPECT_EQ(sent.value, 1'000'005U);
  EXPECT_DOUBLE_EQ(sent.rate(), 1);
}

}  // namespace
}  // namespace warren::metering
