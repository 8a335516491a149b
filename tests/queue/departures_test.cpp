#include "queue/departures.h"

#include <gtest/gtest.h>

#include "replication/memory_log.h"

namespace warren::queue {
namespace {

struct HeldForwarder final : Forwarder {
  void forward(QueueId /*source*/, const Run& /*run*/, Departure /*reason*/,
               std::function<void()> done) override {
    arrivals.push_back(std::move(done));
  }

  std::vector<std::function<void()>> arrivals;
};

TEST(Departures, StayMarkedUntilEveryPartHasArrived) {
  const MessageId first = MessageId::first_of(0, Epoch{1});
  const MessageView message{.body = "dead"};
  replication::MemoryLog log;
  log.apply({.added = {{first, Batch::of({&message, 1})}, {first + 1, Batch::of({&message, 1})}}});
  Share memory(1 << 20);
  Backlog backlog(log, memory);
  HeldForwarder forwarder;
  Departures departures(QueueId{1}, log, backlog, forwarder, memory, [] {});
  const auto take_turn = [&](Change change) {
    change.removed = departures.run(change);
    log.apply(change);
  };
  Change rejection;
  departures.add({first, 2}, Departure::rejected, rejection);
  take_turn(rejection);
  ASSERT_EQ(forwarder.arrivals.size(), 2U);

  forwarder.arrivals[1]();
  take_turn({});
  EXPECT_EQ(log.live().count(), 1U);
  EXPECT_EQ(log.marks().size(), 1U) << "a new primary would deliver the first message again";

  forwarder.arrivals[0]();
  take_turn({});
  EXPECT_TRUE(log.live().empty());
  EXPECT_TRUE(log.marks().empty());
}

}  // namespace
}  // namespace warren::queue
