#include <atomic>
#include <numeric>
#include <thread>

#include "runtime/entropy.h"
#include "support.h"

namespace warren::runtime {
namespace {

class ScriptedActor final : public RecordingActor {
 public:
  ScriptedActor(Seen& seen, std::function<Instant()> on_turn,
                std::function<void()> on_destroyed = {})
      : RecordingActor(seen),
        on_turn_(std::move(on_turn)),
        on_destroyed_(std::move(on_destroyed)) {}
  ~ScriptedActor() override {
    if (on_destroyed_) on_destroyed_();
  }
  Instant end_turn() override { return on_turn_(); }

 private:
  std::function<Instant()> on_turn_;
  std::function<void()> on_destroyed_;
};

TEST(Loop, RunsEachThreadsPostsInOrder) {
  constexpr int posts = 5000;
  TestNode node(1);
  node.start();
  std::vector<std::vector<int>> ran(3);
  std::vector<std::thread> posters;
  posters.reserve(ran.size());
  for (std::vector<int>& own : ran) {
    posters.emplace_back([&node, &own] {
      for (int i = 0; i < posts; ++i) node.loop().post([&own, i] { own.push_back(i); });
    });
  }
  for (std::thread& poster : posters) poster.join();
  let_turns_pass(node.loop());

  std::vector<int> expected(posts);
  std::iota(expected.begin(), expected.end(), 0);
  for (const std::vector<int>& own : ran) EXPECT_EQ(own, expected);
}

TEST(Loop, TakesATurnWhenTheActorAskedAndThenNoMore) {
  Record<Instant> turns;
  Instant wanted{};
  TestNode node(1);
  node.start_without_actors();
  Loop& loop = node.loop();
  const io::Clock& clock = loop.environment().clock;
  run_on(loop, [&] {
    wanted = clock.now() + 20ms;
    loop.host(std::make_unique<ScriptedActor>(node.seen(), [&] {
      turns.add(clock.now());
      return clock.now() < wanted ? wanted : never;
    }));
  });

  ASSERT_TRUE(eventually([&] { return turns.size() > 0 && turns.items().back() >= wanted; }));
  std::this_thread::sleep_for(50ms);
  EXPECT_LE(turns.size(), 3);  // The post, its bell if that rang late, and the deadline.
}

TEST(Loop, TellsTheWallTime) {
  const auto system_millis = [] {
    return std::chrono::system_clock::now().time_since_epoch() / 1ms;
  };
  TestNode node(1);
  node.start();
  WallMillis told = 0;
  run_on(node.loop(), [&] { told = node.loop().environment().clock.wall_millis(); });
  EXPECT_LT(std::abs(system_millis() - told), patience / 1ms);
}

TEST(Loop, KeepsParcelsUntilItHasAnActor) {
  TestNode node(1, 2);
  node.start_without_actors();
  const ShardIndex late{1};
  const Bytes body = Bytes::copy_of("body");
  node.send({node.id(), late}, "first", {body});
  node.send({node.id(), late}, "second");
  run_on(node.loop(late),
         [&] { node.loop(late).host(std::make_unique<RecordingActor>(node.seen(late))); });
  node.send({node.id(), late}, "third");

  ASSERT_TRUE(node.seen(late).parcels.reaches(3));
  const auto parcels = node.seen(late).parcels.items();
  EXPECT_EQ(parcels[0].fields + parcels[1].fields + parcels[2].fields, "firstsecondthird");
  EXPECT_EQ(parcels[0].attachments.at(0).data(), body.data()) << "bodies are shared, not copied";
}

TEST(Loop, NeverDeliversDuringSend) {
  TestNode node(1);
  node.start();
  run_on(node.loop(), [&] {
    node.loop().environment().network.send({.from = {node.id()}, .to = {node.id()}});
    EXPECT_EQ(node.seen().parcels.size(), 0);
  });
  EXPECT_TRUE(node.seen().parcels.reaches(1));
}

TEST(Worker, RunsJobsInOrderAndCompletesThemOnTheLoop) {
  Record<int> worked;
  Record<int> completed;
  TestNode node(1);
  node.start();
  run_on(node.loop(), [&] {
    const auto loop_thread = std::this_thread::get_id();
    for (int i = 0; i < 3; ++i) {
      node.loop().environment().log_worker.submit(
          [&, i, loop_thread] { worked.add(std::this_thread::get_id() != loop_thread ? i : -1); },
          [&, i, loop_thread] {
            completed.add(std::this_thread::get_id() == loop_thread ? i : -1);
          });
    }
  });
  ASSERT_TRUE(completed.reaches(3));
  EXPECT_EQ(worked.items(), (std::vector{0, 1, 2}));
  EXPECT_EQ(completed.items(), (std::vector{0, 1, 2}));
}

TEST(Worker, BulkWorkDoesNotHoldUpTheLog) {
  std::atomic<bool> synced = false;
  Record<bool> outcome;
  TestNode node(1);
  node.start();
  const io::Environment& environment = node.loop().environment();
  run_on(node.loop(), [&] {
    environment.bulk_worker.submit([&] { outcome.add(eventually([&] { return synced.load(); })); },
                                   {});
    environment.log_worker.submit([] {}, [&] { synced = true; });
  });
  ASSERT_TRUE(outcome.reaches(1));
  EXPECT_EQ(outcome.items(), std::vector{true});
}

TEST(Loops, StopWaitsForTheRunningJobBeforeDestroyingAnyActor) {
  Record<std::string> events;
  std::atomic<bool> may_finish = false;
  TestNode node(1);
  node.start_without_actors();
  Loop& other = node.loop(control_shard);
  run_on(other, [&] {
    other.host(std::make_unique<ScriptedActor>(
        node.seen(), [] { return never; }, [&] { events.add("destroyed"); }));
  });
  run_on(node.loop(), [&] {
    node.loop().environment().log_worker.submit(
        [&] {
          events.add("began");
          EXPECT_TRUE(eventually([&] { return may_finish.load(); }));
          events.add("finished");
        },
        {});
  });
  ASSERT_TRUE(events.reaches(1));

  std::thread stopper([&] { node.loops().stop(); });
  std::this_thread::sleep_for(20ms);
  may_finish = true;
  stopper.join();
  other.post([&] { events.add("posted after the stop"); });
  EXPECT_EQ(events.items(), (std::vector<std::string>{"began", "finished", "destroyed"}));
}

TEST(Loops, RefuseToStartWithoutShards) {
  TestNode node(1, 0);
  EXPECT_THROW(node.start(), std::runtime_error);
}

TEST(Entropy, DoesNotRepeat) {
  EXPECT_EQ(secure_random_bytes(1000).size(), 1000);
  EXPECT_NE(secure_random_bytes(16), secure_random_bytes(16));
  EXPECT_NE(secure_random_number(), secure_random_number());
}

}  // namespace
}  // namespace warren::runtime
