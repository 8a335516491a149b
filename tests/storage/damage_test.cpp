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

std::string checkpoint_path(Rig& rig) {
  return rig.paths_with("checkpoint").at(0);
}

TEST(StoreDamage, ATornTailIsNormal) {
  Rig rig;
  publish(rig, orders, 0, 30);
  damage_message(rig, "wal-", 25);
  rig.cut_power_and_boot();
  EXPECT_FALSE(rig.log(orders).damaged());
  EXPECT_EQ(rig.bodies(orders), numbered(0, 20));
}

TEST(StoreDamage, ABadFrameBeforeTheTailPutsEveryDurableLogInDoubt) {
  Rig rig;
  publish(rig, orders, 0, 10);
  publish(rig, invoices, 100, 10);
  publish(rig, orders, 10, 10);
  damage_message(rig, "wal-", 105);
  rig.cut_power_and_boot();
  EXPECT_TRUE(rig.log(orders).damaged());
  EXPECT_EQ(rig.bodies(orders), numbered(0, 20));
  EXPECT_FALSE(rig.store().log(LogId{9}, false).damaged());

  rig.cut_power_and_boot();
  EXPECT_TRUE(rig.log(invoices).damaged());
  rig.run_for(2min);
  rig.cut_power_and_boot();
  EXPECT_TRUE(rig.log(orders).damaged());
  EXPECT_TRUE(rig.log(invoices).damaged());
  EXPECT_FALSE(rig.log(LogId{9}).damaged());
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
  damage_message(rig, "wal-", 105);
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

TEST(StoreDamage, OneCopyOfTheCheckpointIsEnough) {
  Rig rig;
  publish(rig, orders, 0, 2000);
  rig.disk.flip_byte(checkpoint_path(rig), 30);
  rig.cut_power_and_boot();
  EXPECT_FALSE(rig.log(orders).damaged());
  EXPECT_EQ(rig.bodies(orders), numbered(0, 2000));
}

TEST(StoreDamage, WithoutACheckpointTheMessageFilesAreLeftAlone) {
  Rig rig;
  publish(rig, orders, 0, 2000);
  const auto files = rig.paths_with(".messages");
  ASSERT_TRUE(rig.disk.remove(checkpoint_path(rig)));
  for (int boot = 0; boot < 2; ++boot) {
    ASSERT_TRUE(rig.boot());
    rig.run_for(5s);
    EXPECT_TRUE(rig.log(orders).damaged());
    EXPECT_TRUE(rig.log(orders).live().empty());
    EXPECT_EQ(rig.paths_with(".messages"), files);
  }
}

TEST(StoreDamage, ANewerFormatIsRefusedByName) {
  Rig rig;
  const std::string path = checkpoint_path(rig);
  const std::string copy(bytes_of(Preamble::of({'W', 'A', 'R', 'R', 'E', 'N', 'C', 'P'}, {}, 2)));
  ASSERT_TRUE(io::replace_file(rig.disk, ".", path, copy + copy));
  const Status booted = rig.boot();
  ASSERT_FALSE(booted);
  EXPECT_NE(booted.error().message.find(path + " has storage format 2"), std::string::npos);
}

TEST(StoreDamage, NoFlippedByteChangesOrSilentlyDropsAMessage) {
  const auto all = numbered(0, 400);
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Rig rig({.memory_bytes_max = 64 << 10, .segment_bytes = 16 << 10});
    publish(rig, orders, 0, all.size(), 25);
    // The last frame may always be taken for a torn one.
    publish(rig, invoices, 0, 1, 1);
    Random random(seed);
    const auto paths = rig.disk.paths();
    const std::string& path = paths[random.below(paths.size())];
    rig.disk.flip_byte(path, random.below(file_bytes(rig, path) + 1));
    rig.cut_power_and_boot();

    const auto bodies = rig.bodies(orders);
    for (const std::string& body : bodies) ASSERT_EQ(body, all.at(std::stoul(body)));
    EXPECT_TRUE(bodies == all || rig.log(orders).damaged());
  }
}

}  // namespace
}  // namespace warren::storage
