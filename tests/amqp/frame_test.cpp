#include "amqp/frame.h"

#include <gtest/gtest.h>

#include "amqp/method_codec.h"
#include "amqp/properties.h"
#include "amqp/table.h"
#include "base/mutation.h"

namespace warren::amqp {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view ack_frame =
    "\1\1\2\0\0\0\x0d"
    "\0\x3c\0\x50\0\0\0\0\0\0\1\7\1"
    "\xce"sv;

template <class Method>
std::string payload_of(const Method& method) {
  std::string bytes;
  append_method(bytes, 1, method);
  Frame frame;
  EXPECT_EQ(read_frame(bytes, bytes.size(), frame), FrameStatus::complete);
  EXPECT_EQ(frame.wire_bytes(), bytes.size());
  return std::string(frame.payload);
}

// Checks both directions.
template <class Method>
void expect_payload(const Method& method, std::string_view payload) {
  SCOPED_TRACE(name_of(Method::id));
  EXPECT_EQ(payload_of(method), payload);
  EXPECT_EQ(read_method_id(payload), Method::id);
  EXPECT_EQ(payload_of(read_method<Method>(payload).value()), payload);
  for (std::size_t size = 0; size < payload.size(); ++size) {
    EXPECT_FALSE(read_method<Method>(payload.substr(0, size))) << size;
  }
  EXPECT_FALSE(read_method<Method>(std::string(payload) + '\0'));
}

TEST(Frame, IsIncompleteUntilItsLastByte) {
  Frame frame;
  for (std::size_t size = 0; size < ack_frame.size(); ++size) {
    EXPECT_EQ(read_frame(ack_frame.substr(0, size), 4096, frame), FrameStatus::incomplete);
  }
  ASSERT_EQ(read_frame(ack_frame, 4096, frame), FrameStatus::complete);
  EXPECT_EQ(frame.type, FrameType::method);
  EXPECT_EQ(frame.channel, 258);
  EXPECT_EQ(read_method<BasicAck>(frame.payload).value().delivery_tag, 263U);
  EXPECT_FALSE(read_method<BasicNack>(frame.payload));
}

TEST(Frame, IsTooLargeAsSoonAsItsHeadSaysSo) {
  Frame frame;
  EXPECT_EQ(read_frame(ack_frame, ack_frame.size() - 1, frame), FrameStatus::too_large);
  EXPECT_EQ(read_frame("\3\0\1\xff\xff\xff\xff"sv, UINT32_MAX, frame), FrameStatus::too_large);
}

TEST(Frame, MustEndWithItsMarker) {
  Frame frame;
  EXPECT_EQ(read_frame(heartbeat_frame, 4096, frame), FrameStatus::complete);
  EXPECT_EQ(read_frame("\x08\0\0\0\0\0\0\0"sv, 4096, frame), FrameStatus::bad_end);
}

TEST(Content, IsSplitIntoFramesWithinTheLimit) {
  for (const std::size_t size : {0, 1, 4087, 4088, 4089, 8176, 8177}) {
    std::string body(size, '\0');
    for (std::size_t i = 0; i < size; ++i) body[i] = static_cast<char>(i % 251);
    std::string bytes(content_bytes(no_properties, size, 4096), '\0');
    ASSERT_EQ(write_content(bytes.data(), 1, no_properties, body, 4096),
              bytes.data() + bytes.size());

    std::string_view rest = bytes;
    Frame frame;
    ASSERT_EQ(read_frame(rest, 4096, frame), FrameStatus::complete);
    EXPECT_EQ(read_content_header(frame.payload).value().body_bytes, size);
    EXPECT_EQ(read_content_header(frame.payload).value().properties, no_properties);
    EXPECT_FALSE(read_content_header(frame.payload.substr(0, 11)));
    std::string joined;
    while (!(rest = rest.substr(frame.wire_bytes())).empty()) {
      ASSERT_EQ(read_frame(rest, 4096, frame), FrameStatus::complete);
      joined += frame.payload;
    }
    EXPECT_EQ(joined, body);
  }
}

TEST(Method, HasTheSpecifiedBytes) {
  const Table table{{"k", true}};
  expect_payload(TxCommit{}, "\0\x5a\0\x14"sv);
  expect_payload(ConnectionStart{.server_properties = table, .mechanisms = {"PLAIN"}},
                 "\0\x0a\0\x0a\0\x09\0\0\0\4\1kt\1\0\0\0\5PLAIN\0\0\0\0"sv);
  expect_payload(ChannelClose{ReplyCode::not_found, "no", QueueDeclare::id},
                 "\0\x14\0\x28\x01\x94\2no\0\x32\0\x0a"sv);
  expect_payload(QueueDeclare{.queue = "q", .durable = true, .no_wait = true, .arguments = table},
                 "\0\x32\0\x0a\0\0\1q\x12\0\0\0\4\1kt\1"sv);
  expect_payload(BasicDeliver{"t", 5, true, "x", "k"}, "\0\x3c\0\x3c\1t\0\0\0\0\0\0\0\5\1\1x\1k"sv);
}

TEST(Method, CutsAShortStringThatIsTooLong) {
  const std::string payload =
      payload_of(BasicPublish{.exchange = std::string(300, 'x'), .routing_key = "k"});
  EXPECT_EQ(read_method<BasicPublish>(payload).value().exchange.size(), 255U);
  EXPECT_EQ(read_method<BasicPublish>(payload).value().routing_key, "k");
}

TEST(Method, IsNamedAsInRabbitMq) {
  EXPECT_EQ(name_of(QueueDeclareOk::id), "queue.declare_ok");
  EXPECT_EQ(name_of(method_id(60, 999)), "");
  EXPECT_EQ(read_method_id("\0\x3c\0"sv), no_method);
}

TEST(Method, DamagedInputIsRefusedOrReadWhole) {
  const Table arguments{{"x-priority", 5}, {"list", Value::array({"a", Table{{"k", 1.5}}})}};
  std::string original;
  append_method(original, 1,
                BasicConsume{.queue = "orders", .consumer_tag = "tag", .arguments = arguments});
  Random random(1);
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    const Mutant mutant(original, random);
    Frame frame;
    if (read_frame(mutant.view(), 4096, frame) != FrameStatus::complete) continue;
    const auto method = read_method<BasicConsume>(frame.payload);
    if (!method) continue;
    ++accepted;
    ASSERT_EQ(method_frame_bytes(*method), frame.wire_bytes()) << round;
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace warren::amqp
