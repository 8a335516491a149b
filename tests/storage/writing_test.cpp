#include "storage/story.h"

namespace warren::storage {
namespace {

TEST(StoreWriting, ASmallAppendCostsOneSync) {
  Rig rig;
  const auto before = rig.disk.counts();
  const Ticket ticket = rig.log(orders).apply(synced_append(0));
  EXPECT_LT(rig.store().reached(), ticket);
  rig.run_jobs();
  EXPECT_EQ(rig.shard().reached, ticket);
  EXPECT_EQ(rig.disk.counts().writes - before.writes, 2);  // The frame and the seal.
  EXPECT_EQ(rig.disk.counts().syncs - before.syncs, 1);

  rig.cut_power_and_boot();
  EXPECT_EQ(rig.bodies(orders), numbered(0, 1));
}

TEST(StoreWriting, AppendsDuringASyncShareTheNext) {
  Rig rig(StoreOptions{});
  const auto syncs_before = rig.disk.counts().syncs;
  Ticket last{};
  for (std::uint64_t number = 0; number < 20; ++number) {
    last = rig.log(LogId{number % 3}).apply(synced_append(number));
    rig.store().end_turn();
  }
  rig.run_jobs();
  EXPECT_EQ(rig.shard().reached, last);
  EXPECT_EQ(rig.disk.counts().syncs - syncs_before, 2);
}

TEST(StoreWriting, AfterAPauseASmallFrameTakesNoZerosWithIt) {
  Rig rig({.segment_bytes = 256 << 10});
  std::uint64_t number = 0;
  const auto append = [&] {
    rig.log(orders).apply(synced_append(number++));
    rig.run_jobs();
  };
  while (number < 4) append();

  const auto before = rig.disk.counts();
  while (number < 104) append();
  EXPECT_EQ(rig.disk.counts().syncs - before.syncs, 100);
  EXPECT_LT(rig.disk.counts().bytes_written - before.bytes_written,
            101 * (io::direct_alignment_bytes + 64));
  rig.cut_power_and_boot();
  EXPECT_EQ(rig.bodies(orders), numbered(0, 104));
}

TEST(StoreWriting, OnATightDiskTheLogTakesSpaceOnlyASegmentAhead) {
  Rig rig({.segment_bytes = 256 << 10, .has_ample_disk = false});
  for (std::uint64_t number = 0; number < 10; ++number) {
    rig.log(orders).apply(synced_append(number));
    rig.run_jobs();
  }
  EXPECT_LT(rig.disk.bytes_used(), 3 * rig.options.segment_bytes);
}

TEST(StoreWriting, SmallAppendsRarelyGrowAFile) {
  Rig rig(StoreOptions{});
  EXPECT_LT(rig.disk.bytes_used(), rig.options.segment_bytes + (2 << 20));
  publish(rig, orders, 0, 1, 1);
  const std::uint64_t bytes = rig.disk.bytes_used();
  publish(rig, orders, 1, 100, 1);
  EXPECT_EQ(rig.disk.bytes_used(), bytes);
}

TEST(StoreWriting, TransientMessagesAndLogsCostNoIo) {
  Rig rig;
  const auto writes_before = rig.disk.counts().writes;
  publish(rig, orders, 0, 20, 10, false);
  settle(rig, orders, 0, 10);
  Change change = synced_append(0);
  change.marked = {{MarkKey{}, "mark"}};
  EXPECT_EQ(rig.store().log(invoices, false).apply(change), Ticket{});
  rig.run_for(5s);
  EXPECT_EQ(rig.disk.counts().writes, writes_before);

  rig.cut_power_and_boot();
  EXPECT_TRUE(rig.store().logs().empty());
}

TEST(StoreWriting, RemovalsReachTheDiskUnaskedAfterAMoment) {
  Rig rig;
  publish(rig, orders, 0, 10);
  const auto writes_before = rig.disk.counts().writes;
  settle(rig, orders, 0, 4);
  rig.run_jobs();
  EXPECT_EQ(rig.disk.counts().writes, writes_before);
  rig.run_for(10ms);
  rig.cut_power_and_boot();
  EXPECT_EQ(rig.bodies(orders), numbered(4, 6));
}

TEST(StoreWriting, AFlowingQueueWritesOnceIntoTheSameFewFiles) {
  Rig rig;
  publish(rig, orders, 0, 10);
  for (std::uint64_t next = 10; next < 2000; next += 10) {
    publish(rig, orders, next, 10);
    settle(rig, orders, next - 10, 10);
    ASSERT_TRUE(rig.paths_with(".messages").empty());
  }
  EXPECT_LT(rig.disk.bytes_used(), 5 * rig.options.segment_bytes);
}

TEST(StoreWriting, AChangeMayExceedASegmentAndTheMemory) {
  Rig rig;
  const auto bodies = numbered(0, 2, 300'000);
  const Ticket ticket =
      rig.log(orders).apply({.added = {run_of(id_at(0), bodies)}, .needs_sync = true});
  rig.run_jobs();
  EXPECT_EQ(rig.shard().reached, ticket);
  rig.cut_power_and_boot();
  EXPECT_EQ(rig.bodies(orders), bodies);

  publish(rig, orders, 2, 10);
  EXPECT_LE(file_bytes(rig, rig.paths_with("wal-0").at(0)), rig.options.segment_bytes);
}

TEST(StoreWriting, WritersWaitWhileSpillingIsBehind) {
  Rig rig;
  Ticket ticket{};
  std::uint64_t count = 0;
  for (; ticket == Ticket{}; count += 10) {
    ASSERT_LT(count * 100, rig.options.memory_bytes_max);
    ticket = rig.log(orders).apply({.added = {run_of(id_at(count), numbered(count, 10), false)}});
    rig.store().end_turn();
  }
  EXPECT_LT(rig.store().reached(), ticket);
  rig.run_jobs();
  EXPECT_EQ(rig.shard().reached, ticket);
  EXPECT_EQ(rig.bodies(orders), numbered(0, count));

  rig.cut_power_and_boot();
  rig.run_jobs();
  EXPECT_TRUE(rig.log(orders).live().empty());
  EXPECT_TRUE(rig.paths_with(".messages").empty());
}

TEST(StoreWriting, WritersWaitWhileRetiringIsBehind) {
  Rig rig({.memory_bytes_max = 1 << 20, .segment_bytes = 16 << 10});
  Ticket ticket{};
  for (std::uint64_t number = 0; rig.shard().reached == ticket; ++number) {
    ASSERT_LT(number, 20);
    ticket = rig.log(orders).apply(synced_append(number));
    rig.store().end_turn();
    rig.shard().log_worker.work();
    rig.shard().log_worker.complete();
  }
  rig.run_jobs();
  EXPECT_EQ(rig.shard().reached, ticket);
}

TEST(StoreWriting, ASmallRunDoesNotPinALargeAllocation) {
  Rig rig;
  auto large = run_of(id_at(0), numbered(0, 1000), false);
  EXPECT_EQ(rig.log(orders).apply({.added = {large.take_front(1)}}), Ticket{});
  EXPECT_LT(rig.log(orders).read(id_at(0))->batch.bytes.pinned_bytes(), 200);
}

TEST(StoreWriting, AFailedSyncIsFinal) {
  Rig rig;
  rig.disk.fail_syncs(true);
  rig.log(orders).apply(synced_append(0));
  rig.run_jobs();
  EXPECT_NE(rig.shard().failure.find("Input/output error"), std::string::npos);

  rig.disk.fail_syncs(false);
  const Ticket ticket = rig.log(orders).apply(synced_append(1));
  rig.run_for(5s);
  EXPECT_NE(ticket, Ticket{});
  EXPECT_EQ(rig.store().reached(), Ticket{});
}

TEST(StoreWriting, NothingIsPromisedAfterAClose) {
  Rig rig;
  publish(rig, orders, 0, 10);
  const Ticket closed = rig.store().close();
  const Ticket later = rig.log(orders).apply(synced_append(10));
  rig.run_for(5s);
  EXPECT_EQ(rig.store().reached(), closed);
  EXPECT_GT(later, closed);
}

TEST(StoreWriting, ErasedDefinitionsLeaveNoByteBehind) {
  Rig rig;
  publish(rig, orders, 0, 10);
  rig.log(definitions_log).apply({.added = {run_of(id_at(0), {"secret"})}, .needs_sync = true});
  rig.run_jobs();
  ASSERT_TRUE(rig.boot());
  rig.store().erase(definitions_log);
  rig.run_for(2s);
  for (const std::string& path : rig.disk.paths()) {
    EXPECT_EQ(io::read_file(rig.disk, path)->find("secret"), std::string::npos) << path;
  }
}

}  // namespace
}  // namespace warren::storage
