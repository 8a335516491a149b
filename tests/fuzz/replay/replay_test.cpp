#include <gtest/gtest.h>

#include "config/files.h"
#include "fuzz/target.h"

namespace warren::fuzz {
namespace {

class Replay : public testing::TestWithParam<const Target*> {
 protected:
  Replay() { quieten_log(); }
};

// One that is refused would leave the fuzzer to find its own way past the refusal.
TEST_P(Replay, StartingInputsAreAccepted) {
  const Inputs inputs = GetParam()->starting_inputs();
  ASSERT_FALSE(inputs.empty());
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    EXPECT_TRUE(GetParam()->run(inputs[index])) << "start-" << index + 1;
  }
}

// The target's own checks abort if the fault is back.
TEST_P(Replay, FindingsStayFixed) {
  const std::string pattern = WARREN_FINDINGS "/" + std::string(GetParam()->name) + "-*";
  for (const std::string& path : config::matching_paths(pattern)) {
    const Result<std::string> input = config::read_small_file(path);
    ASSERT_TRUE(input) << input.error().message;
    GetParam()->run(*input);
  }
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Replay,
                         testing::Values(&config_target, &frames_target, &log_files_target,
                                         &peers_target, &tables_target),
                         [](const auto& test) { return std::string(test.param->name); });

}  // namespace
}  // namespace warren::fuzz
