#include "amqp/error.h"

#include <gtest/gtest.h>

#include "base/codec.h"

namespace warren::amqp {
namespace {

TEST(ReplyText, StartsWithTheNameOfTheCode) {
  EXPECT_EQ(reply_text({ReplyCode::not_found, Closes::channel, "no queue"}),
            "NOT_FOUND - no queue");
}

TEST(ReplyText, IsCutTo255BytesBetweenCharacters) {
  Error error{ReplyCode::not_found, Closes::channel, std::string(243, 'x')};
  EXPECT_EQ(reply_text(error), "NOT_FOUND - " + error.text);
  error.text += 'x';
  EXPECT_EQ(reply_text(error), "NOT_FOUND - " + std::string(240, 'x') + "...");
  error.text = std::string(238, 'x') + "\u20ac\u20ac";
  EXPECT_EQ(reply_text(error), "NOT_FOUND - " + std::string(238, 'x') + "...");
}

TEST(AmqpError, CrossesNodes) {
  const Error error{ReplyCode::access_refused, Closes::connection, "no"};
  EXPECT_EQ(decoded<Error>(encoded(error)), error);
}

}  // namespace
}  // namespace warren::amqp
