#include "perf/ledger.h"

#include <gtest/gtest.h>

#include <set>

#include "base/random.h"

namespace warren::perf {
namespace {

TEST(SequenceSet, AgreesWithAPlainSet) {
  Random random(1);
  SequenceSet set;
  std::set<std::uint64_t> model;
  for (std::uint64_t step = 0; step < 20'000; ++step) {
    const std::uint64_t number = random.one_in(2) ? step / 16 : step / 16 + random.below(300);
    ASSERT_EQ(set.insert(number), model.insert(number).second) << step;
  }
  for (std::uint64_t number = 0; number < 2000; ++number) {
    ASSERT_EQ((set.word(number / 64) >> number % 64 & 1) != 0, model.contains(number)) << number;
  }
  EXPECT_GT(set.floor(), 1000U);
}

TEST(Stamp, SurvivesABodyAndTheWrapOfItsClock) {
  const Instant sent(Duration((std::int64_t{5} << 48) - 10));
  char body[Stamp::bytes];
  Stamp(7, StreamId{65535}, 1ULL << 40, sent).write(body);
  const Stamp stamp(body);
  EXPECT_EQ(stamp.run(), 7);
  EXPECT_EQ(stamp.stream(), StreamId{65535});
  EXPECT_EQ(stamp.sequence(), 1ULL << 40);
  EXPECT_EQ(stamp.age(sent + 3ms), 3ms);
}

TEST(Ledger, ChecksOrderWithinEachPriority) {
  constexpr std::uint64_t count = 100;
  for (const std::size_t swapped_pairs : {0U, 1U}) {
    Ledger ledger(1, 1, /*priority_max=*/3);
    const StreamId stream = ledger.open_stream().value();
    ledger.on_published(stream, count);
    std::vector<Stamp> stamps;
    for (int priority = 3; priority >= 0; --priority) {
      for (std::uint64_t sequence = 0; sequence < count; ++sequence) {
        const Stamp stamp(1, stream, sequence, {});
        if (stamp.priority(3) == priority) stamps.push_back(stamp);
      }
    }
    ASSERT_EQ(stamps.size(), count);
    std::swap(stamps[0], stamps[swapped_pairs]);
    Ledger::Reader reader;
    for (const Stamp& stamp : stamps) ledger.on_delivery(reader, stamp, false);
    EXPECT_EQ(ledger.findings().reordered, swapped_pairs);
  }
}

class LedgerTest : public testing::Test {
 protected:
  static constexpr std::uint16_t run = 9;

  void publish(std::uint64_t count, std::size_t copies = 1) {
    ledger = Ledger(run, copies);
    stream = ledger.open_stream().value();
    ledger.on_published(stream, count);
  }
  bool deliver(std::uint64_t sequence, bool redelivered = false) {
    return ledger.on_delivery(reader, Stamp(run, stream, sequence, {}), redelivered);
  }

  Ledger ledger{run, 1};
  StreamId stream{};
  Ledger::Reader reader;
};

TEST_F(LedgerTest, OnlyAConfirmedMessageCanBeLost) {
  publish(200);
  ledger.on_answer(stream, 71, false, false);
  ledger.on_answer(stream, 198, true, true);
  for (std::uint64_t sequence = 0; sequence < 199; ++sequence) {
    if (sequence != 70 && sequence != 130) deliver(sequence);
  }
  EXPECT_EQ(ledger.findings().lost, 1U);
  EXPECT_EQ(ledger.findings().undelivered, 1U);
  EXPECT_EQ(ledger.findings().reordered, 0U);
}

TEST_F(LedgerTest, CountsEachAnswerOnceInAnyOrder) {
  publish(10);
  EXPECT_EQ(ledger.on_answer(stream, 3, false, true), 1U);
  EXPECT_EQ(ledger.on_answer(stream, 5, true, true), 4U);
  EXPECT_EQ(ledger.on_answer(stream, 4, true, false), 0U);
  EXPECT_FALSE(ledger.on_answer(stream, 11, true, true));
  EXPECT_FALSE(ledger.on_answer(stream, 0, false, true));
  EXPECT_EQ(ledger.on_answer(stream, 0, true, true), 5U);
}

TEST_F(LedgerTest, TheRedeliveredFlagExcusesARepeat) {
  publish(3);
  EXPECT_TRUE(deliver(0));
  EXPECT_FALSE(deliver(0, true));
  EXPECT_TRUE(deliver(1, true));
  EXPECT_FALSE(deliver(1));
  EXPECT_EQ(ledger.findings().redelivered, 2U);
  EXPECT_EQ(ledger.findings().repeated, 0U);
  EXPECT_FALSE(deliver(0));
  EXPECT_EQ(ledger.findings().repeated, 1U);
}

TEST_F(LedgerTest, OrderIsJudgedPerConsumerAndOnFirstDeliveries) {
  publish(4);
  deliver(3);
  deliver(0, true);
  Ledger::Reader other;
  ledger.on_delivery(other, Stamp(run, stream, 1, {}), false);
  EXPECT_EQ(ledger.findings().reordered, 0U);
  deliver(2);
  EXPECT_EQ(ledger.findings().reordered, 1U);
}

TEST_F(LedgerTest, EveryQueueOfAFanOutMustDeliver) {
  publish(1, 3);
  ledger.on_answer(stream, 1, false, true);
  EXPECT_TRUE(deliver(0));
  reader = {.copy = 2};
  EXPECT_TRUE(deliver(0));
  EXPECT_EQ(ledger.findings().lost, 1U);
}

TEST_F(LedgerTest, OtherRunsMessagesAreForeign) {
  publish(1);
  EXPECT_FALSE(deliver(1));
  EXPECT_FALSE(ledger.on_delivery(reader, Stamp(run + 1, stream, 0, {}), false));
  EXPECT_FALSE(ledger.on_delivery(reader, Stamp(run, StreamId{5}, 0, {}), false));
  EXPECT_FALSE(ledger.on_delivery(reader, std::nullopt, false));
  EXPECT_EQ(ledger.findings().foreign, 4U);
}

}  // namespace
}  // namespace warren::perf
