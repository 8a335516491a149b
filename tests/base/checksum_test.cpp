#include "base/checksum.h"

#include <gtest/gtest.h>

#include <string>

#include "base/random.h"

namespace warren {
namespace {

TEST(Checksum, IsCrc32c) {
  EXPECT_EQ(checksum(""), 0U);
  EXPECT_EQ(checksum("123456789"), 0xe3069283U);
  EXPECT_EQ(checksum(std::string(32, '\0')), 0x8a9136aaU);
}

TEST(Checksum, ContinuesAcrossAnySplit) {
  Random random(1);
  std::string bytes(1000, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random.next());
  for (std::size_t split = 0; split <= bytes.size(); ++split) {
    ASSERT_EQ(checksum(bytes.substr(split), checksum(bytes.substr(0, split))), checksum(bytes));
  }
}

}  // namespace
}  // namespace warren
