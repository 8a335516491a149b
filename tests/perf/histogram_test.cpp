#include "perf/histogram.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace warren::perf {
namespace {

TEST(Histogram, QuantilesAreNeverLowAndUnderOnePercentHigh) {
  Random random(1);
  Histogram halves[2];
  std::vector<Duration> samples;
  for (int i = 0; i < 1024; ++i) {
    samples.emplace_back(random.next() >> (2 + random.below(62)));
    halves[i % 2].record(samples.back());
  }
  halves[0].add(halves[1]);
  std::sort(samples.begin(), samples.end());
  for (int rank = 8; rank <= 1024; rank += 8) {
    const Duration exact = samples[rank - 1];
    ASSERT_GE(halves[0].quantile(rank / 1024.0), exact) << rank;
    ASSERT_LE(halves[0].quantile(rank / 1024.0), exact + exact / 100) << rank;
  }
  EXPECT_EQ(halves[0].quantile(1), samples.back());
  EXPECT_EQ(halves[0].count(), 1024U);
}

TEST(Histogram, TakesAnyDuration) {
  Histogram histogram;
  EXPECT_EQ(histogram.quantile(0.99), 0s);
  histogram.record(-1s);
  histogram.record(Duration::max());
  EXPECT_EQ(histogram.quantile(0.5), 0s);
  EXPECT_EQ(histogram.quantile(1), Duration::max());
}

}  // namespace
}  // namespace warren::perf
