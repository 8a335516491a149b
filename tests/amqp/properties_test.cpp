#include "amqp/properties.h"

#include <gtest/gtest.h>

#include "amqp/table.h"
#include "base/mutation.h"

namespace warren::amqp {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view every_property =
    "\xff\xfc"
    "\4json"
    "\4gzip"
    "\0\0\0\5\1hs\0\7"
    "\2"
    "\5"
    "\2id"
    "\5inbox"
    "\00260"
    "\1m"
    "\0\0\0\0\0\0\1\0"
    "\4kind"
    "\3bob"
    "\4shop"
    "\0"sv;

TEST(Properties, ReadsEveryProperty) {
  const Table headers{{"h", Value::integer(FieldType::int16, 7)}};
  const Properties expected{.content_type = "json",
                            .content_encoding = "gzip",
                            .headers = headers,
                            .delivery_mode = 2,
                            .priority = 5,
                            .correlation_id = "id",
                            .reply_to = "inbox",
                            .expiration = "60",
                            .message_id = "m",
                            .timestamp = 256,
                            .type = "kind",
                            .user_id = "bob",
                            .app_id = "shop",
                            .cluster_id = ""};
  EXPECT_EQ(Properties::parse(every_property), expected);
  EXPECT_EQ(expected.to_bytes(), every_property);
  EXPECT_TRUE(expected.persistent());
}

TEST(Properties, MayAllBeAbsent) {
  EXPECT_EQ(Properties::parse(no_properties), Properties{});
  EXPECT_EQ(Properties{}.to_bytes(), no_properties);
  EXPECT_FALSE(Properties{}.persistent());
}

TEST(Properties, RewritingSomeLeavesTheOthers) {
  Properties properties = Properties::parse("\x93\x00\4json\2\5inbox\00260"sv).value();
  const Table headers{{"k", true}};
  properties.headers = headers;
  properties.reply_to = "elsewhere";
  properties.expiration.reset();
  EXPECT_EQ(properties.to_bytes(), "\xb2\x00\4json\0\0\0\4\1kt\1\2\011elsewhere"sv);
}

TEST(Properties, RefusesTruncationTrailingBytesAndBadHeaders) {
  for (std::size_t size = 0; size < every_property.size(); ++size) {
    EXPECT_FALSE(Properties::parse(every_property.substr(0, size))) << size;
  }
  EXPECT_FALSE(Properties::parse("\0\0\0"sv));
  EXPECT_FALSE(Properties::parse("\x20\0\0\0\0\3\1k?"sv));
}

TEST(Properties, DamagedInputIsRefusedOrWrittenBackExactly) {
  Random random(1);
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    const Mutant mutant(std::string(every_property), random);
    const auto properties = Properties::parse(mutant.view());
    if (!properties) continue;
    ++accepted;
    std::string expected(mutant.view());
    expected[1] &= ~3;  // The flags that name no property.
    ASSERT_EQ(properties->to_bytes(), expected) << round;
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace warren::amqp
