#include "fakes/world.h"

#include <gtest/gtest.h>

// The simulated world keeps the contracts of io/, on which every simulation relies.
namespace warren::fakes {
namespace {

using Events = std::vector<std::string>;

class Diarist final : public io::Actor {
 public:
  explicit Diarist(Events& events) : events_(events) {}
  void on_parcel(io::Parcel parcel) override { events_.push_back(parcel.fields); }
  void on_link_up(NodeId /*node*/) override { events_.emplace_back("up"); }
  void on_link_down(NodeId /*node*/) override { events_.emplace_back("down"); }
  Instant end_turn() override { return never; }

 private:
  Events& events_;
};

class SimulatedWorld : public testing::Test {
 protected:
  static constexpr NodeId receiver{2};

  SimulatedWorld() {
    start(0, NodeId{1}, at_sender);
    start(1, receiver, at_receiver);
    sender().network.set_peers({{receiver, World::host(1)}});
    world.run_for(10ms);
  }

  void start(Machine machine, NodeId node, Events& events) {
    world.start(machine, node, 0);
    world.install(machine, control_shard, std::make_unique<Diarist>(events));
  }
  const io::Environment& sender() { return world.environment(0, control_shard); }
  void send(const std::string& text) {
    sender().network.send({.to = {receiver, control_shard}, .fields = text});
  }

  Events at_sender;
  Events at_receiver;
  World world{{.machines = 2}};
};

TEST_F(SimulatedWorld, BrokenLinkLosesATailAndComesBack) {
  Events sent;
  for (int i = 0; i < 100; ++i) send(sent.emplace_back(std::to_string(i)));
  world.break_links(0, 1);
  world.run_for(100ms);
  EXPECT_EQ(at_sender, (Events{"up", "down", "up"}));
  ASSERT_LT(at_receiver.size(), sent.size());
  sent.resize(at_receiver.size());
  EXPECT_EQ(at_receiver, sent);
}

TEST_F(SimulatedWorld, PartitionIsSilentAndHoldsDataBack) {
  world.block(0, 1);
  send("held");
  world.run_for(5s);
  EXPECT_TRUE(at_receiver.empty());
  world.heal_all(Healing::resume);
  world.run_for(1ms);
  EXPECT_EQ(at_receiver, Events{"held"});
  EXPECT_EQ(at_sender, Events{"up"});
}

TEST_F(SimulatedWorld, StalledLinkWaitsForAReconnect) {
  world.partition(0, 1);
  world.heal_all(Healing::stall);
  send("lost");
  world.run_for(5s);
  sender().network.reconnect(receiver);
  world.run_for(10ms);
  send("new");
  world.run_for(10ms);
  EXPECT_EQ(at_receiver, Events{"new"});
}

TEST_F(SimulatedWorld, KillIsNoticedAtOnce) {
  world.kill(1);
  world.run_for(1ms);
  EXPECT_EQ(at_sender, (Events{"up", "down"}));
}

TEST_F(SimulatedWorld, PowerCutIsNoticedOnlyAtTheNextStart) {
  world.cut_power(1);
  world.run_for(5s);
  EXPECT_EQ(at_sender, Events{"up"});
  start(1, receiver, at_receiver);
  world.run_for(100ms);
  EXPECT_EQ(at_sender, (Events{"up", "down", "up"}));
}

TEST_F(SimulatedWorld, PausedLoopGetsItsEventsLaterAndInOrder) {
  world.pause(0);
  for (const char* name : {"first", "second"}) {
    sender().log_worker.submit([] {}, [this, name] { at_sender.emplace_back(name); });
  }
  world.run_for(1s);
  EXPECT_EQ(at_sender, Events{"up"});
  world.resume(0);
  world.run_for(1ms);
  EXPECT_EQ(at_sender, (Events{"up", "first", "second"}));
}

}  // namespace
}  // namespace warren::fakes
