#include "message/id_set.h"

#include <gtest/gtest.h>

#include "base/codec.h"
#include "base/random.h"

namespace warren {
namespace {

using Ids = std::set<MessageId>;

IdRange random_range(Random& random) {
  const auto lane = static_cast<std::uint8_t>(random.below(2));
  return {MessageId::first_of(lane, Epoch{255 + random.below(2)}) + random.below(40),
          random.below(9)};
}

Ids ids_of(IdRange range) {
  Ids ids;
  for (std::uint64_t i = 0; i < range.count; ++i) ids.insert(range.first + i);
  return ids;
}

std::vector<IdRange> ranges_of(const Ids& ids) {
  std::vector<IdRange> ranges;
  for (const MessageId id : ids) append_range(ranges, {id, 1});
  return ranges;
}

TEST(MessageId, KeepsItsPartsAndSortsByLaneThenEpochThenOffset) {
  const MessageId id = MessageId::first_of(3, Epoch{0x0123456789abcdef}) + 77;
  EXPECT_EQ(id.lane(), 3);
  EXPECT_EQ(id.epoch(), Epoch{0x0123456789abcdef});
  EXPECT_EQ(id.offset(), 77U);
  EXPECT_LT(id, MessageId::first_of(3, successor(id.epoch())));
  EXPECT_LT(id, MessageId::first_of(4, Epoch{0}));
}

TEST(IdSet, AgreesWithASetOfSingleIds) {
  Random random(1);
  IdSet set;
  Ids model;
  for (int step = 0; step < 3000; ++step) {
    SCOPED_TRACE(step);
    const IdRange range = random_range(random);
    const bool adds = random.one_in(2);
    std::uint64_t changed = 0;
    for (const MessageId id : ids_of(range))
      changed += adds ? model.insert(id).second : model.erase(id);
    ASSERT_EQ(adds ? set.add(range) : set.remove(range), changed);
    ASSERT_EQ(set.ranges(), ranges_of(model));
    ASSERT_EQ(set.count(), model.size());

    const IdRange probe = random_range(random);
    ASSERT_EQ(set.contains(probe.first), model.contains(probe.first));
    std::vector<IdRange> within;
    set.for_each_within(probe, [&](IdRange part) { within.push_back(part); });
    ASSERT_EQ(within, ranges_of({model.lower_bound(probe.first), model.lower_bound(probe.end())}));
  }
}

TEST(IdSet, IntersectionAndDifferenceSplitASet) {
  Random random(2);
  IdSet left;
  IdSet right;
  for (int i = 0; i < 20; ++i) {
    left.add(random_range(random));
    right.add(random_range(random));
  }
  const IdSet common = left.intersection(right);
  IdSet rest = left;
  rest.remove(right);
  EXPECT_FALSE(common.empty());
  EXPECT_TRUE(rest.intersection(right).empty());
  EXPECT_EQ(rest.count() + common.count(), left.count());
  rest.add(common);
  EXPECT_EQ(rest, left);
  EXPECT_EQ(decoded<IdSet>(encoded(left)), left);
}

TEST(IdSet, RefusesAStoredRangeThatLeavesItsEpoch) {
  const MessageId last = MessageId::first_of(0, Epoch{1}) + ((std::uint64_t{1} << 56) - 1);
  EXPECT_FALSE(decoded<IdSet>(encoded(std::vector<IdRange>{{last, 2}})));
  EXPECT_FALSE(decoded<IdSet>(encoded(std::vector<IdRange>{{last, UINT64_MAX}})));
}

}  // namespace
}  // namespace warren
