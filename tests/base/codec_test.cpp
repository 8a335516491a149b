#include "base/codec.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "base/ids.h"
#include "base/mutation.h"
#include "base/time.h"

namespace warren {
namespace {

struct Nothing {
  bool operator==(const Nothing&) const = default;
};

struct Sample {
  NodeId node{};
  std::int32_t change = 0;
  bool flag = false;
  Duration wait{};
  std::optional<std::string> name;
  std::vector<std::variant<Nothing, std::uint16_t, std::string>> items;
  std::map<std::string, std::set<std::uint8_t>> groups;
  Bytes body;
  bool operator==(const Sample&) const = default;
};

Sample full_sample() {
  return {.node = NodeId{UINT64_MAX},
          .change = -5,
          .flag = true,
          .wait = -3ms,
          .name = "orders",
          .items = {Nothing{}, std::uint16_t{300}, "text"},
          .groups = {{"a", {1, 255}}, {"b", {}}},
          .body = Bytes::copy_of("body")};
}

TEST(Codec, RoundTripsEveryKindOfField) {
  EXPECT_EQ(decoded<Sample>(encoded(full_sample())), full_sample());
  EXPECT_EQ(decoded<Sample>(encoded(Sample{})), Sample{});
}

TEST(Codec, KeepsItsStoredFormat) {
  EXPECT_EQ(encoded(std::pair(300, std::optional<std::string>("ab"))),
            "\xac\x02\x01\x02"
            "ab");
}

TEST(Codec, RefusesEveryTruncationAndTrailingBytes) {
  const std::string whole = encoded(full_sample());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(decoded<Sample>(whole.substr(0, size))) << size;
  }
  EXPECT_FALSE(decoded<Sample>(whole + '\0'));
}

TEST(Codec, RefusesNumbersThatDoNotFit) {
  EXPECT_FALSE(decoded<std::uint8_t>(encoded(256)));
  EXPECT_FALSE(decoded<bool>(encoded(2)));
  EXPECT_FALSE((decoded<std::variant<Nothing, Nothing>>(encoded(2))));
  EXPECT_FALSE(decoded<std::vector<int>>(encoded(UINT64_MAX)));
  EXPECT_FALSE(decoded<std::uint64_t>(std::string(10, '\xff') + '\x01'));
  EXPECT_FALSE(decoded<std::uint64_t>(std::string(9, '\xff') + '\x02'));
}

TEST(Codec, DecodesBytesAsSlicesOfTheirInput) {
  const Bytes whole = Bytes::copy_of(encoded(Bytes::copy_of("body")));
  Bytes body;
  Decoder decoder(whole);
  decoder(body);
  EXPECT_EQ(body.view(), "body");
  EXPECT_EQ(body.data(), whole.data() + 1);
}

TEST(Codec, RefusesAnAttachmentThatIsMissingOrOfAnotherSize) {
  for (std::vector<Bytes> attachments : {std::vector<Bytes>{}, {Bytes::copy_of("abc")}}) {
    Decoder decoder("\x04", attachments);
    Bytes body;
    decoder(body);
    EXPECT_FALSE(decoder.ok());
  }
}

TEST(Codec, DamagedInputIsRefusedOrDecodesToSomethingStable) {
  Random random(1);
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    const auto sample = decoded<Sample>(Mutant(encoded(full_sample()), random).view());
    if (!sample) continue;
    ++accepted;
    ASSERT_EQ(decoded<Sample>(encoded(*sample)), sample) << round;
  }
  EXPECT_GT(accepted, 0);
}

}  // namespace
}  // namespace warren
