#include "simulator/chaos.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "fakes/seeds.h"

namespace warren::sim {
namespace {

TEST(Chaos, BreaksNoPromise) {
  constexpr std::uint64_t usual_count = 150;
  const fakes::SeedRange seeds = fakes::seeds_to_run(usual_count);
  std::uint64_t confirmed = 0;
  std::uint64_t cut_short = 0;
  FaultCounts struck{};
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    Chaos chaos(seed);
    chaos.run();
    ASSERT_FALSE(HasFailure()) << "replay: scripts/simulate --replay " << seed;
    confirmed += chaos.confirmed_count();
    cut_short += chaos.was_cut_short() ? 1 : 0;
    for (std::size_t i = 0; i < struck.size(); ++i) struck.at(i) += chaos.fault_counts().at(i);
  }
  EXPECT_TRUE(seeds.end - seeds.first < usual_count || cut_short < (seeds.end - seeds.first) / 10)
      << "too many seeds skipped the last check for lost messages";
  fmt::print("count\t{}\tseeds\n", seeds.end - seeds.first);
  fmt::print("count\t{}\tseeds that ended with their only definitions damaged\n", cut_short);
  fmt::print("count\t{}\tconfirmed messages\n", confirmed);
  for (std::size_t i = 0; i < struck.size(); ++i) {
    fmt::print("count\t{}\t{}\n", struck.at(i), fault_names.at(i));
    EXPECT_TRUE(struck.at(i) > 0 || seeds.end - seeds.first < usual_count)
        << "no seed had this fault: " << fault_names.at(i);
  }
}

TEST(Chaos, ASeedAlwaysTellsTheSameStory) {
  const std::uint64_t first = Chaos(7).run();
  EXPECT_EQ(Chaos(7).run(), first);
  EXPECT_NE(Chaos(8).run(), first);
}

}  // namespace
}  // namespace warren::sim
