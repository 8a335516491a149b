#include "message/batch.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/random.h"
#include "message/well_formed.h"

namespace warren {
namespace {

using Bodies = std::vector<std::string>;

Batch batch_of(const Bodies& bodies) {
  std::vector<MessageView> messages;
  for (const std::string& body : bodies) messages.push_back({.routing_key = "key", .body = body});
  return Batch::of(messages);
}

// Also checks the batch's totals.
Bodies bodies_of(const Batch& batch) {
  Bodies bodies;
  std::uint64_t body_bytes = 0;
  for (const MessageView message : batch) body_bytes += bodies.emplace_back(message.body).size();
  EXPECT_EQ(batch.count, bodies.size());
  EXPECT_EQ(batch.body_bytes, body_bytes);
  return bodies;
}

TEST(Batch, KeepsEveryPartOfAMessage) {
  const std::string longest(255, 'x');
  const MessageView message{longest, "key", "properties", "body"};
  const Batch batch = Batch::of({&message, 1});
  const MessageView unpacked = *batch.begin();
  EXPECT_EQ(unpacked.exchange, longest);
  EXPECT_EQ(unpacked.routing_key, "key");
  EXPECT_EQ(unpacked.properties, "properties");
  EXPECT_EQ(unpacked.body, "body");
  EXPECT_EQ(batch.bytes.size(), message.packed_bytes());
}

TEST(Batch, SplitsWithinItsLimitsAndLosesNothing) {
  Random random(1);
  Bodies bodies;
  for (int i = 0; i < 300; ++i) bodies.emplace_back(random.below(50), static_cast<char>(i));
  Batch rest = batch_of(bodies);
  Bodies taken;
  while (rest.count > 0) {
    const std::uint64_t count_max = 1 + random.below(6);
    const std::uint64_t bytes_max = random.below(200);
    const Batch front = rest.take_front(count_max, bytes_max);
    for (const std::string& body : bodies_of(front)) taken.push_back(body);
    ASSERT_GE(front.count, 1U);
    ASSERT_LE(front.count, count_max);
    ASSERT_LE(front.bytes.size() - batch_of({taken.back()}).bytes.size(), bytes_max);
    ASSERT_TRUE(front.count == count_max || front.bytes.size() >= bytes_max || rest.count == 0);
    ASSERT_EQ(bodies_of(rest).size() + taken.size(), bodies.size());
  }
  EXPECT_EQ(taken, bodies);
}

TEST(Batch, SplitsWithoutCopying) {
  Batch batch = batch_of({"a", "b"});
  const char* start = batch.bytes.data();
  const Batch front = batch.take_front(1);
  EXPECT_EQ(front.bytes.data(), start);
  EXPECT_EQ(batch.bytes.data(), start + front.bytes.size());
}

TEST(Run, PartsKeepTheirIdsAndFate) {
  const MessageId first = MessageId::first_of(1, Epoch{2}) + 10;
  warren::Run run{first, batch_of({"a", "b", "c", "d"}), true, 99};
  const warren::Run middle = run.part({first + 1, 2});
  EXPECT_EQ(middle.ids(), (IdRange{first + 1, 2}));
  EXPECT_EQ(bodies_of(middle.batch), (Bodies{"b", "c"}));
  EXPECT_TRUE(middle.persistent);
  EXPECT_EQ(middle.expires_at, 99);
  EXPECT_EQ(run.take_front(3).ids(), (IdRange{first, 3}));
  EXPECT_EQ(run.ids(), (IdRange{first + 3, 1}));
}

TEST(Batch, IsWellFormedOnlyIfItsBytesAreExactlyItsMessages) {
  const Batch whole = batch_of({"one", "", "three"});
  EXPECT_TRUE(is_well_formed(whole));
  EXPECT_FALSE(is_well_formed(Batch{}));
  EXPECT_FALSE(is_well_formed(Batch{whole.bytes, 2, 3}));
  EXPECT_FALSE(is_well_formed(Batch{whole.bytes, 4, whole.body_bytes}));
  EXPECT_FALSE(is_well_formed(Batch{whole.bytes, 3, whole.body_bytes + 1}));
  for (std::size_t size = 0; size < whole.bytes.size(); ++size) {
    const Bytes cut = Bytes::copy_of(whole.bytes.view().substr(0, size));
    EXPECT_FALSE(is_well_formed(Batch{cut, 3, whole.body_bytes})) << size;
  }
}

}  // namespace
}  // namespace warren
