#include "simulation/chaos.h"

#include <gtest/gtest.h>

#include "fakes/seeds.h"

namespace warren::sim {
namespace {

void run_seeds(Chaos::Weather weather, std::uint64_t usual_count) {
  const fakes::SeedRange seeds = fakes::seeds_to_run(usual_count);
  std::size_t confirmed = 0;
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    Chaos chaos(seed, weather);
    chaos.run();
    confirmed += chaos.confirmed_count();
    ASSERT_FALSE(testing::Test::HasFailure())
        << "replay: WARREN_SEED=" << seed
        << " WARREN_TRACE=1 simulation_tests --gtest_filter=Chaos."
        << testing::UnitTest::GetInstance()->current_test_info()->name();
  }
  EXPECT_GT(confirmed, 0U);
}

TEST(Chaos, NothingConfirmedIsLostAndTheClusterHeals) {
  run_seeds(Chaos::Weather::anything, 50);
}

TEST(Chaos, SurvivorsSeeOnlyAPause) {
  run_seeds(Chaos::Weather::one_fault_at_a_time, 40);
}

TEST(Chaos, ASeedAlwaysTellsTheSameStory) {
  const auto story = [](std::uint64_t seed) { return Chaos(seed, Chaos::Weather::anything).run(); };
  const std::uint64_t first = story(7);
  EXPECT_EQ(story(7), first);
  EXPECT_NE(story(8), first);
}

}  // namespace
}  // namespace warren::sim
