#include <gtest/gtest.h>

#include <cstdint>

#include "base/base64.h"
#include "base/parse_integer.h"

namespace warren {
namespace {

TEST(Base64, GivesBackEveryLengthOfBytes) {
  EXPECT_EQ(base64_of("warren"), "d2FycmVu");
  for (std::string bytes; bytes.size() < 10; bytes += bytes.size() % 2 == 0 ? '\0' : '\xff') {
    EXPECT_EQ(bytes_of_base64(base64_of(bytes)), bytes);
  }
}

TEST(Base64, SkipsWhiteSpaceAndRefusesAllElse) {
  EXPECT_EQ(bytes_of_base64(" d2Fy\r\ncmU=\n"), "warre");
  for (const char* text : {"d2F", "d2=y", "d===", "d2F-", "d2F?"}) {
    EXPECT_EQ(bytes_of_base64(text), std::nullopt) << text;
  }
}

TEST(ParseInteger, TakesOnlyAWholeNumberThatFits) {
  EXPECT_EQ(parse_integer<std::int8_t>("-128"), -128);
  for (const char* text : {"", "256", "-1", "+1", " 1", "1 ", "1.0", "0x1"}) {
    EXPECT_EQ(parse_integer<std::uint8_t>(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace warren
