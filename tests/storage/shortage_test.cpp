#include "storage/story.h"

namespace warren::storage {
namespace {

// Another program takes whatever is free.
void fill_disk(Rig& rig) {
  rig.disk.set_capacity(rig.disk.bytes_used());
}

bool is_reached(Rig& rig, Ticket ticket) {
  rig.run_jobs();
  return rig.store().reached() >= ticket;
}

// Returns how many were safe. One more is left waiting.
std::uint64_t publish_until_held_back(Rig& rig, std::uint64_t first) {
  std::uint64_t next = first;
  while (is_reached(rig, rig.log(orders).apply(synced_append(next)))) ++next;
  return next - first;
}

TEST(StoreShortage, WritersWaitOnAFullDiskAndGoOnWhenSpaceReturns) {
  Rig rig;
  fill_disk(rig);
  const std::uint64_t count = publish_until_held_back(rig, 0) + 1;
  const Ticket ticket = rig.store().sync_all();
  rig.run_for(1min);
  EXPECT_TRUE(rig.store().lacks_space());
  EXPECT_LT(rig.store().reached(), ticket);

  rig.disk.set_capacity(UINT64_MAX);
  rig.run_for(2s);
  EXPECT_FALSE(rig.store().lacks_space());
  EXPECT_EQ(rig.store().reached(), ticket);
  EXPECT_EQ(rig.shard().failure, "");
  rig.cut_power_and_boot();
  EXPECT_EQ(rig.bodies(orders), numbered(0, count));
}

TEST(StoreShortage, TheAlarmComesASegmentBeforeWritersWait) {
  Rig rig({.memory_bytes_max = 1 << 20, .segment_bytes = 256 << 10});
  fill_disk(rig);
  std::uint64_t count = 0;
  for (; !rig.store().lacks_space(); ++count) publish(rig, orders, count, 1, 1);
  EXPECT_GE(publish_until_held_back(rig, count) * io::direct_alignment_bytes, 240 << 10);
}

TEST(StoreShortage, AFewWaitingMessagesDoNotStopTheFlowOnADiskAtZero) {
  Rig rig;
  rig.disk.set_capacity(rig.disk.bytes_used() + rig.options.segment_bytes);
  publish(rig, invoices, 0, 10);
  for (std::uint64_t next = 0; next < 200; ++next) {
    ASSERT_TRUE(is_reached(rig, rig.log(orders).apply(synced_append(next))));
    settle(rig, orders, next, 1);
    rig.run_for(2s);
    ASSERT_FALSE(rig.store().lacks_space()) << next;
  }
  rig.cut_power_and_boot();
  EXPECT_EQ(rig.bodies(invoices), numbered(0, 10));
}

TEST(StoreShortage, AFullDiskBootsWithAllThatWasReached) {
  Rig rig;
  publish(rig, orders, 0, 1000);
  fill_disk(rig);
  const std::uint64_t count = 1000 + publish_until_held_back(rig, 1000);
  for (int boot = 0; boot < 3; ++boot) {
    fill_disk(rig);
    rig.cut_power_and_boot();
    EXPECT_FALSE(rig.log(orders).damaged());
    EXPECT_EQ(rig.bodies(orders), numbered(0, count));
  }
}

TEST(StoreShortage, RemovalsFreeSpaceOnADiskThatStaysAtZero) {
  Rig rig;
  publish(rig, orders, 0, 2000);
  publish(rig, invoices, 0, 10);
  // Far more syncs than the write-ahead log has room for.
  for (std::uint64_t next = 0; next < 2000; next += 10) {
    fill_disk(rig);
    const Change removal{.removed = {{id_at(next), 10}}, .needs_sync = true};
    ASSERT_TRUE(is_reached(rig, rig.log(orders).apply(removal))) << next;
  }
  rig.disk.set_capacity(0);
  rig.run_for(5s);
  EXPECT_LT(message_file_bytes(rig), 20'000);

  rig.cut_power_and_boot();
  EXPECT_TRUE(rig.log(orders).live().empty());
  EXPECT_EQ(rig.bodies(invoices), numbered(0, 10));
}

TEST(StoreShortage, ErasingALogWhoseMessagesCannotBeWrittenFreesItsFiles) {
  Rig rig;
  publish(rig, orders, 0, 2000);
  rig.disk.set_capacity(0);
  publish_until_held_back(rig, 2000);
  rig.store().erase(orders);
  const Ticket ticket = rig.store().sync_all();
  rig.run_for(5s);
  EXPECT_EQ(rig.store().reached(), ticket);
  EXPECT_TRUE(rig.paths_with(".messages").empty());
}

TEST(StoreShortage, TransientMessagesThatCannotSpillStayWithinTwiceTheMemory) {
  Rig rig;
  fill_disk(rig);
  std::uint64_t count = 0;
  for (bool has_room = true; has_room; count += 10) {
    ASSERT_LT(count * 100, 2 * rig.options.memory_bytes_max);
    const Change change{.added = {run_of(id_at(count), numbered(count, 10), false)}};
    has_room = is_reached(rig, rig.log(orders).apply(change));
  }
  EXPECT_TRUE(rig.store().lacks_space());
  EXPECT_TRUE(rig.paths_with(".messages").empty());
  EXPECT_EQ(rig.bodies(orders), numbered(0, count));
}

TEST(StoreShortage, ALackOfDescriptorsIsWaitedOutWithoutAnAlarm) {
  Rig rig;
  publish(rig, orders, 0, 2000);
  rig.disk.exhaust_descriptors(true);
  const std::uint64_t count = 2001 + publish_until_held_back(rig, 2000);
  EXPECT_FALSE(rig.log(orders).read(id_at(1000)));
  rig.run_for(1min);
  EXPECT_EQ(rig.shard().loads[orders], 0);
  EXPECT_FALSE(rig.store().lacks_space());

  rig.disk.exhaust_descriptors(false);
  rig.run_for(2s);
  EXPECT_EQ(rig.shard().loads[orders], 1);
  EXPECT_EQ(rig.store().sync_all(), Ticket{});
  EXPECT_EQ(rig.bodies(orders), numbered(0, count));
  EXPECT_EQ(rig.shard().failure, "");
}

TEST(StoreShortage, AChangeOfShardCountThatDoesNotFitLeavesTheOldLayout) {
  Rig rig;
  publish(rig, orders, 0, 2000);
  rig.disk.set_capacity(rig.disk.bytes_used() + 50'000);
  const Status booted = rig.boot(2);
  ASSERT_FALSE(booted);
  EXPECT_NE(booted.error().message.find("WARREN_SHARDS=1"), std::string::npos);
  EXPECT_TRUE(rig.paths_with("draft").empty());
  ASSERT_TRUE(rig.boot(1));
  EXPECT_EQ(rig.bodies(orders), numbered(0, 2000));
}

}  // namespace
}  // namespace warren::storage
