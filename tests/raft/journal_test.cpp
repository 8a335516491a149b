#include "raft/journal.h"

#include <gtest/gtest.h>

#include "fakes/fake_disk.h"
#include "io/preamble.h"
#include "io/trouble.h"

namespace warren::raft {
namespace {

constexpr const char* journal_path = "raft/journal";

class RaftJournal : public testing::Test {
 protected:
  RaftJournal() { reset(1); }

  void reset(std::uint64_t seed) {
    disk.emplace(seed);
    stored = {.snapshot = {{Term{}, 1}, {{NodeId{1}}}, "state"}};
    EXPECT_TRUE(disk->make_folder("raft"));
    EXPECT_TRUE(journal().write(stored));
  }
  Journal journal() { return {*disk, "raft"}; }

  void append(std::size_t bytes) {
    Journal opened = journal();
    ASSERT_TRUE(opened.recover());
    const Term term = successor(stored.ballot.term);
    const Amendment amendment{{term}, stored.entries.size() + 2, {{term, std::string(bytes, 'x')}}};
    ASSERT_TRUE(opened.write(amendment) && amend(stored, amendment));
  }

  std::optional<fakes::FakeDisk> disk;
  Stored stored;
};

TEST_F(RaftJournal, AmendmentReplacesTheEntriesFromItsFirst) {
  append(1);
  append(2);
  Journal opened = journal();
  ASSERT_TRUE(opened.recover());
  ASSERT_TRUE(opened.write(Amendment{{Term{5}, NodeId{1}}, 2, {{Term{5}, TermStart{}}}}));
  disk->power_cut();
  EXPECT_EQ(*journal().read(),
            (Stored{{Term{5}, NodeId{1}}, stored.snapshot, {{Term{5}, TermStart{}}}}));
}

TEST_F(RaftJournal, PowerCutLeavesAWriteWholeOrAbsent) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    reset(seed);
    append(700);
    const Stored before = stored;
    disk->fail_power_after(seed % 9);
    append(2000);
    disk->power_cut();
    const auto after = journal().recover();
    ASSERT_TRUE(after && (*after == before || *after == stored)) << seed;
    stored = *after;
    append(10);
    EXPECT_EQ(*journal().read(), stored) << seed;
  }
}

TEST_F(RaftJournal, DamageToAnyByteIsReportedOrHarmless) {
  append(10);
  append(10);
  const std::size_t records_end = io::read_file(*disk, journal_path)->rfind('x') + 1;
  for (std::size_t position = 0; position < records_end + 100; ++position) {
    disk->flip_byte(journal_path, position);
    const auto read = journal().read();
    if (position < records_end) {
      ASSERT_TRUE(!read && read.error().message.starts_with("raft/journal is damaged")) << position;
    } else {
      ASSERT_TRUE(read && *read == stored) << position;
    }
    disk->flip_byte(journal_path, position);
  }
}

TEST_F(RaftJournal, AFileThatIsCutShortIsReported) {
  const std::size_t size = io::read_file(*disk, journal_path)->find_last_not_of('\0') + 1;
  append(10);
  ASSERT_TRUE((*disk->open(journal_path, io::FileMode::existing))->truncate(size));
  EXPECT_FALSE(journal().read());
}

TEST_F(RaftJournal, ItGrowsBeyondItsRoom) {
  for (int count = 0; count < 20; ++count) append(5000);
  disk->power_cut();
  EXPECT_EQ(*journal().read(), stored);
}

TEST_F(RaftJournal, ItIsAppendedToAndReplacedOnAFullDisk) {
  for (int round = 0; round < 3; ++round) {
    disk->set_capacity(disk->bytes_used());
    append(1000);
    ASSERT_TRUE(journal().write(stored));
  }
  disk->power_cut();
  EXPECT_EQ(*journal().read(), stored);
}

TEST_F(RaftJournal, AWriteThatMetAShortageCanBeRepeated) {
  Journal opened = journal();
  ASSERT_TRUE(opened.recover());
  const Amendment amendment{{Term{1}}, 2, {{Term{1}, std::string(100'000, 'x')}}};
  disk->set_capacity(disk->bytes_used());
  const Status written = opened.write(amendment);
  ASSERT_TRUE(!written && io::is_shortage(written.error()));
  EXPECT_EQ(*journal().read(), stored);
  disk->set_capacity(UINT64_MAX);
  ASSERT_TRUE(opened.write(amendment) && amend(stored, amendment));
  EXPECT_EQ(*journal().read(), stored);
}

TEST_F(RaftJournal, ANewerFormatIsNamed) {
  ASSERT_TRUE(io::replace_file(*disk, "raft", "journal", io::preamble_of({"WRN-RAFT", 2})));
  EXPECT_TRUE(journal().read().error().message.starts_with("raft/journal has format version 2,"));
}

}  // namespace
}  // namespace warren::raft
