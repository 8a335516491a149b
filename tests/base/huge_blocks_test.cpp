#include "base/huge_blocks.h"

#include <gtest/gtest.h>

#include "base/bytes.h"

namespace warren {
namespace {

TEST(HugeBlocks, OneIsReusedOnlyOnceItsLastSliceIsGone) {
  huge_blocks::trim(true);
  Bytes slice = Bytes::allocate(huge_blocks::bytes_min).slice(0, 1);
  const char* const first = slice.data();
  const Bytes second = Bytes::allocate(huge_blocks::bytes_min);
  EXPECT_NE(second.data(), first);

  slice = {};
  EXPECT_NE(Bytes::allocate(2 * huge_blocks::bytes_min).data(), first);
  EXPECT_EQ(Bytes::allocate(huge_blocks::bytes_min + 1000).data(), first);
}

}  // namespace
}  // namespace warren
