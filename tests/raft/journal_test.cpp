#include "raft/journal.h"

#include <gtest/gtest.h>

#include "fakes/fake_disk.h"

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
    disk->fail_power_after(seed % 7);
    append(2000);
    disk->power_cut();
    const auto after = journal().recover();
    ASSERT_TRUE(after && (*after == before || *after == stored)) << seed;
    stored = *after;
    append(10);
    EXPECT_EQ(*journal().read(), stored) << seed;
  }
}

TEST_F(RaftJournal, DamageToAnyByteBeforeTheLastRecordIsReported) {
  append(10);
  const std::size_t size = io::read_file(*disk, journal_path)->size();
  append(10);
  for (std::size_t position = 0; position < size; ++position) {
    disk->flip_byte(journal_path, position);
    const auto read = journal().read();
    ASSERT_FALSE(read) << position;
    EXPECT_TRUE(read.error().message.starts_with(journal_path));
    disk->flip_byte(journal_path, position);
  }
}

TEST_F(RaftJournal, OtherFormatVersionIsNamed) {
  disk->flip_byte(journal_path, 8);
  EXPECT_EQ(journal().read().error().message,
            "raft/journal has format version 254, and this Warren reads version 1");
}

}  // namespace
}  // namespace warren::raft
