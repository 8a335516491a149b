#include "storage/format.h"
#include "storage/story.h"

namespace warren::storage {
namespace {

// Flips a byte of the message with this number, wherever a file with `name` in its path has it.
void damage_message(Rig& rig, std::string_view name, std::uint64_t number) {
  bool found = false;
  for (const std::string& path : rig.paths_with(name)) {
    const auto position = io::read_file(rig.disk, path)->find("k" + numbered(number, 1)[0]);
    found |= position != std::string::npos && rig.disk.flip_byte(path, position + 1);
  }
  ASSERT_TRUE(found);
}

// Both copies of the frame's header and table go with it.
void destroy_frame(Rig& rig, std::uint64_t index) {
  const auto file = rig.disk.open(rig.paths_with("wal-0").at(0), io::FileMode::existing);
  const std::string zeros(io::direct_alignment_bytes, '\0');
  ASSERT_TRUE((*file)->write(index * zeros.size(), zeros) && (*file)->sync());
}

TEST(StoreDamage, ATornTailIsNoDamageButLeavesADoubt) {
  std::uint64_t torn_count = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Rig rig(Rig::small, seed);
    publish(rig, orders, 0, 20);
    rig.disk.fail_power_after(1);
    publish(rig, orders, 20, 30, 30);
    rig.cut_power_and_boot();
    EXPECT_FALSE(rig.log(orders).damaged());
    const auto bodies = rig.bodies(orders);
    EXPECT_TRUE(bodies == numbered(0, 20) ||
                (bodies == numbered(0, 50) && !rig.store().has_doubtful_tail()));
    torn_count += rig.store().has_doubtful_tail() ? 1 : 0;
  }
  EXPECT_GT(torn_count, 0);
}

TEST(StoreDamage, ABadRunInTheLastFrameIsCountedAfterAKill) {
  Rig rig;
  publish(rig, invoices, 100, 10);
  publish(rig, orders, 0, 30);
  damage_message(rig, "wal-", 25);
  ASSERT_TRUE(rig.boot());
  EXPECT_EQ(rig.store().damage(orders).value_or(Damage{}).lost_count, 10);
  EXPECT_EQ(rig.bodies(orders), numbered(0, 20));
  EXPECT_FALSE(rig.log(invoices).damaged());
}

TEST(StoreDamage, ABadRunInTheLastFrameIsAtLeastDoubtedAfterAPowerCut) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Rig rig(Rig::small, seed);
    publish(rig, orders, 0, 30);
    damage_message(rig, "wal-", 25);
    rig.cut_power_and_boot();
    EXPECT_TRUE(rig.log(orders).damaged() || rig.store().has_doubtful_tail());
  }
}

TEST(StoreDamage, ABadRunThatHasBeenConsumedIsNoLoss) {
  Rig rig;
  publish(rig, orders, 0, 20);
  settle(rig, orders, 0, 10);
  rig.run_for(10ms);
  damage_message(rig, "wal-", 5);
  rig.cut_power_and_boot();
  EXPECT_FALSE(rig.log(orders).damaged());
}

TEST(StoreDamage, ALostFramePutsEveryDurableLogInDoubtUntilTheNodeHasListedThem) {
  Rig rig;
  publish(rig, orders, 0, 10);
  publish(rig, invoices, 100, 10);
  publish(rig, orders, 10, 10);
  destroy_frame(rig, 1);
  rig.cut_power_and_boot();
  EXPECT_TRUE(rig.log(orders).damaged());
  EXPECT_EQ(rig.bodies(orders), numbered(0, 20));
  EXPECT_FALSE(rig.store().log(LogId{8}, false).damaged());

  rig.run_for(1h);
  rig.cut_power_and_boot();
  ASSERT_TRUE(rig.store().has_logs_in_doubt());
  rig.store().end_doubt({orders, invoices});
  EXPECT_FALSE(rig.log(LogId{9}).damaged());
  rig.run_jobs();
  rig.cut_power_and_boot();
  EXPECT_TRUE(rig.log(orders).damaged());
  EXPECT_TRUE(rig.log(invoices).damaged());
  EXPECT_FALSE(rig.log(LogId{9}).damaged());
}

TEST(StoreDamage, AMissingShardFolderPutsEveryDurableLogInDoubt) {
  Rig rig;
  publish(rig, orders, 0, 10);
  ASSERT_TRUE(rig.disk.remove("store/1-1-shards/0"));
  ASSERT_TRUE(rig.boot());
  EXPECT_TRUE(rig.log(orders).damaged());
}

TEST(StoreDamage, AMissingSegmentPutsEveryDurableLogInDoubt) {
  Rig rig;
  publish(rig, orders, 0, 10);
  ASSERT_TRUE(rig.disk.remove(rig.paths_with("wal-0").at(0)));
  ASSERT_TRUE(rig.boot());
  EXPECT_TRUE(rig.log(orders).damaged());
}

TEST(StoreDamage, AnErasedLogStaysOutOfItsSuccessorEvenIfTheErasureIsLost) {
  Rig rig;
  publish(rig, orders, 0, 10);
  rig.store().erase(orders);
  publish(rig, orders, 100, 10);
  publish(rig, orders, 110, 10);
  destroy_frame(rig, 1);
  rig.cut_power_and_boot();
  EXPECT_EQ(rig.bodies(orders), numbered(110, 10));
}

TEST(StoreDamage, ABadBlockLosesOnlyItsMessagesUntilAnInstall) {
  Rig rig;
  publish(rig, orders, 0, 2000);
  publish(rig, invoices, 5000, 10);
  damage_message(rig, ".messages", 1000);
  const auto bodies = rig.bodies(orders);
  const IdSet lost = rig.shard().lost[orders];
  EXPECT_TRUE(lost.contains(id_at(1000)));
  EXPECT_LE(lost.count(), 3);
  EXPECT_EQ(bodies.size(), 2000 - lost.count());

  rig.run_jobs();
  rig.cut_power_and_boot();
  EXPECT_TRUE(rig.log(orders).damaged());
  EXPECT_FALSE(rig.log(invoices).damaged());

  const IdRange gap = lost.front();
  rig.log(orders).stage(run_of(gap.first, numbered(gap.first.offset(), gap.count)));
  rig.log(orders).install(IdSet({{id_at(0), 2000}}), {});
  rig.run_jobs();
  rig.cut_power_and_boot();
  EXPECT_FALSE(rig.log(orders).damaged());
  EXPECT_EQ(rig.bodies(orders), numbered(0, 2000));
}

TEST(StoreDamage, CompactionReportsWhatItCannotCopy) {
  Rig rig;
  publish(rig, orders, 0, 2000);
  damage_message(rig, ".messages", 1000);
  settle(rig, orders, 0, 1000);
  settle(rig, orders, 1001, 999);
  rig.run_for(5s);
  EXPECT_EQ(rig.shard().lost[orders], IdSet({{id_at(1000), 1}}));
  EXPECT_TRUE(rig.log(orders).live().empty());
}

TEST(StoreDamage, AMissingMessageFileDamagesOnlyItsLog) {
  Rig rig;
  publish(rig, orders, 0, 2000);
  publish(rig, invoices, 0, 10);
  ASSERT_TRUE(rig.disk.remove(rig.paths_with("/0.messages").at(0)));
  ASSERT_TRUE(rig.boot());
  EXPECT_TRUE(rig.log(orders).damaged());
  EXPECT_FALSE(rig.log(orders).live().contains(id_at(0)));
  EXPECT_EQ(rig.bodies(orders).back(), numbered(1999, 1)[0]);
  EXPECT_FALSE(rig.log(invoices).damaged());
}

TEST(StoreDamage, AMessageFileThatIsCutShortIsFoundAtBoot) {
  Rig rig;
  publish(rig, orders, 0, 2000);
  const std::string path = rig.paths_with("/0.messages").at(0);
  ASSERT_TRUE((*rig.disk.open(path, io::FileMode::existing))->truncate(1000));
  ASSERT_TRUE(rig.boot());
  EXPECT_TRUE(rig.log(orders).damaged());
}

TEST(StoreDamage, AMessageFileThatVanishesOrCannotBeReadIsDamageToARunningStore) {
  Rig rig;
  publish(rig, orders, 0, 2000);
  ASSERT_TRUE(rig.disk.remove(rig.paths_with("/1.messages").at(0)));
  ASSERT_TRUE(rig.disk.make_unreadable(rig.paths_with("/3.messages").at(0), 100));
  const std::size_t count = rig.bodies(orders).size();
  EXPECT_LT(count, 2000);
  EXPECT_EQ(rig.store().damage(orders).value_or(Damage{}).lost_count, 2000 - count);
  EXPECT_EQ(rig.shard().failure, "");
}

TEST(StoreDamage, OneCopyOfTheCheckpointIsEnough) {
  Rig rig;
  publish(rig, orders, 0, 2000);
  rig.disk.flip_byte(rig.paths_with("checkpoint").at(0), 30);
  rig.cut_power_and_boot();
  EXPECT_FALSE(rig.log(orders).damaged());
  EXPECT_EQ(rig.bodies(orders), numbered(0, 2000));
}

TEST(StoreDamage, WithoutACheckpointTheMessageFilesAreLeftAlone) {
  Rig rig;
  publish(rig, orders, 0, 2000);
  const auto files = rig.paths_with(".messages");
  for (const std::string& path : rig.paths_with("checkpoint")) ASSERT_TRUE(rig.disk.remove(path));
  for (int boot = 0; boot < 2; ++boot) {
    ASSERT_TRUE(rig.boot());
    rig.run_for(5s);
    EXPECT_TRUE(rig.log(orders).damaged());
    EXPECT_TRUE(rig.log(orders).live().empty());
    EXPECT_EQ(rig.paths_with(".messages"), files);
  }
}

TEST(StoreDamage, ANewerFormatOfAnyKindOfFileIsRefusedByNameBeforeAnyWrite) {
  for (const char* kind : {"checkpoint-0", "checkpoint-1", "seal", "wal-1", ".messages"}) {
    Rig rig;
    ASSERT_TRUE(rig.boot(2));
    publish(rig, orders, 0, 1000);
    const std::vector<std::string> paths = rig.paths_with(kind);
    const auto is_older = [](const std::string& left, const std::string& right) {
      return std::pair(left.size(), left) < std::pair(right.size(), right);
    };
    const std::string path = *std::max_element(paths.begin(), paths.end(), is_older);
    const auto file = rig.disk.open(path, io::FileMode::existing);
    ASSERT_TRUE((*file)->write(0, io::preamble_of({"WARRENXX", format_version + 1})));
    const std::uint64_t writes = rig.disk.counts().writes;
    const Status booted = rig.boot(3);
    ASSERT_FALSE(booted);
    EXPECT_TRUE(booted.error().message.starts_with(path + " has format version 2"));
    EXPECT_EQ(rig.disk.counts().writes, writes);
  }
}

}  // namespace
}  // namespace warren::storage
