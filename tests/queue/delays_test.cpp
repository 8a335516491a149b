#include "queue/delays.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/random.h"
#include "replication/memory_log.h"

namespace warren::queue {
namespace {

constexpr std::uint64_t entry_bytes = 267;
constexpr WallMillis hour_ms = 3'600'000;
constexpr WallMillis year_ms = hour_ms * 24 * 365;

// Plays the queue's part, with an index of 40 entries.
class DelayedMessages : public testing::Test {
 protected:
  struct Released {
    WallMillis due;
    WallMillis at;
  };

  void publish(WallMillis delay_ms) {
    const MessageView message{.body = "m"};
    delays.add(IdSet({write({.batch = Batch::of({&message, 1}), .expires_at = now + delay_ms},
                            Delays::lane_for(delay_ms))}));
  }

  void run_until(WallMillis end) {
    for (work(); now < end; work()) {
      const WallMillis wake_at = delays.wake_at(now);
      now = wake_at == 0 ? end : std::min(wake_at, end);
    }
  }

  void expect_all_on_time(std::size_t count) {
    ASSERT_EQ(released.size(), count);
    for (const auto& [due, at] : released) ASSERT_EQ(at, due);
  }

  WallMillis now = 50 * year_ms;
  replication::MemoryLog log;
  Share memory{40 * entry_bytes};
  Delays delays{log, memory};
  std::vector<Released> released;
  std::uint64_t move_count = 0;
  std::uint64_t peak_bytes = 0;

 private:
  IdRange write(warren::Run run, std::uint8_t lane) {
    run.first = MessageId::first_of(lane, Epoch{1}) + offsets_[lane]++;
    log.apply({.added = {run}});
    return run.ids();
  }

  void work() {
    while (true) {
      Delays::Step step = delays.next(now);
      peak_bytes = std::max(peak_bytes, memory.used_bytes());
      if (const auto* release = std::get_if<Delays::Release>(&step)) {
        released.push_back({log.read(release->ids.first)->expires_at, now});
        log.apply({.removed = {release->ids}});
      } else if (const auto* move = std::get_if<Delays::Move>(&step)) {
        log.apply({.removed = {move->run.ids()}});
        delays.on_moved(write(move->run, move->lane));
        ++move_count;
      } else if (delays.close_moves()) {
        delays.on_moves_committed();
      } else {
        return;
      }
    }
  }

  std::array<std::uint64_t, 256> offsets_{};
};

TEST_F(DelayedMessages, FarMoreThanTheIndexHoldsComeOutOnTime) {
  Random random(1);
  for (int count = 0; count < 3000; ++count) {
    publish(static_cast<WallMillis>(random.next() % (count % 2 == 0 ? 10'000 : hour_ms)));
    run_until(now + count % 3);
  }
  run_until(now + hour_ms);
  expect_all_on_time(3000);
  EXPECT_TRUE(std::is_sorted(released.begin(), released.end(),
                             [](Released left, Released right) { return left.due < right.due; }));
  EXPECT_GT(move_count, 0);
  EXPECT_LT(move_count, 4 * 3000);
  EXPECT_LE(peak_bytes, memory.capacity_bytes() + entry_bytes);
}

TEST_F(DelayedMessages, ThoseWithOneDelayAreNeverMoved) {
  for (int count = 0; count < 3000; ++count) {
    publish(5000);
    run_until(now + 3);
  }
  run_until(now + 5000);
  expect_all_on_time(3000);
  EXPECT_EQ(move_count, 0);
}

TEST_F(DelayedMessages, DelaysOfYearsHideNoShorterOnes) {
  for (const WallMillis years : {900, 30, 2, 31, 1}) publish(years * year_ms);
  run_until(now + 900 * year_ms);
  expect_all_on_time(5);
}

TEST_F(DelayedMessages, AllThatAreOverdueLeaveAtOnceInBoundedMemory) {
  Random random(2);
  for (int count = 0; count < 3000; ++count) {
    publish(static_cast<WallMillis>(random.next() % hour_ms));
  }
  now += hour_ms;
  run_until(now);
  EXPECT_EQ(released.size(), 3000);
  EXPECT_EQ(move_count, 0);
  EXPECT_LE(peak_bytes, memory.capacity_bytes() + entry_bytes);
}

TEST_F(DelayedMessages, OneFromAClockThatWasAheadHoldsUpNoOthers) {
  now += year_ms;
  publish(5000);
  run_until(now + 1);
  now -= year_ms;
  publish(5000);
  run_until(now + 5000);
  expect_all_on_time(1);
  run_until(now + year_ms);
  expect_all_on_time(2);
}

}  // namespace
}  // namespace warren::queue
