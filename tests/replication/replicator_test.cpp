#include "replication/replicator.h"

#include <gtest/gtest.h>

#include "base/codec.h"

// Races that are too narrow for the simulator to be sure of meeting them.
namespace warren::replication {
namespace {

constexpr LogId orders{7};
constexpr Replica self{NodeId{1}, Incarnation{1}};
constexpr Replica other{NodeId{2}, Incarnation{1}};
constexpr MessageId first_id = MessageId::first_of(0, Epoch{1});

// A store with one log, whose syncs finish when the test says so.
struct OneLogStore final : storage::Store, storage::Log {
  const IdSet& live() const override { return held.live(); }
  const IdSet& staged() const override { return held.staged(); }
  const Marks& marks() const override { return held.marks(); }
  bool damaged() const override { return is_damaged; }
  storage::Footprint footprint() const override { return {}; }
  storage::Ticket apply(const Change& change) override {
    held.apply(change);
    return sync_all();
  }
  storage::Ticket stage(const Run& run) override { return held.stage(run); }
  void unstage(IdRange range) override { held.unstage(range); }
  storage::Ticket install(const IdSet& ids, Marks kept) override {
    is_damaged = false;
    return held.install(ids, std::move(kept));
  }
  std::optional<Run> read(MessageId id) override { return held.read(id); }

  std::vector<LogId> logs() const override { return {orders}; }
  Log& log(LogId /*id*/, bool /*durable*/) override { return *this; }
  void erase(LogId /*id*/) override {}
  std::optional<storage::Damage> damage(LogId /*id*/) const override { return std::nullopt; }
  bool has_logs_in_doubt() const override { return false; }
  void end_doubt(const std::vector<LogId>& /*ids*/) override {}
  bool has_doubtful_tail() const override { return false; }
  bool lacks_space() const override { return false; }
  storage::Ticket reached() const override { return synced; }
  storage::Ticket sync_all() override { return successor(synced); }
  storage::Ticket close() override { return sync_all(); }
  Instant end_turn() override { return never; }

  MemoryLog held;
  bool is_damaged = false;
  storage::Ticket synced{};
};

// One node's replicator. The test plays the controller, and time stands still.
class Replicating : public testing::Test, io::Clock, io::Network, Leader {
 protected:
  Replicating() { show(Presence::up, {1, Epoch{1}, other, {self, other}}); }

  void track(definitions::Mirroring mirroring = {definitions::MirrorMode::all}) {
    replicator_.track(orders, {.durable = true, .mirroring = std::move(mirroring)}, *this);
  }

  // Shows a view, and takes a turn.
  void show(Presence of_other, const Placement& placement) {
    controller::ViewUpdate update{.index = view_.index() + 1, .placed = {{orders, placement}}};
    for (const auto& [replica, presence] : {std::pair(self, Presence::up), {other, of_other}}) {
      update.members.push_back({.id = replica.node,
                                .incarnation = replica.incarnation,
                                .shard_count = 1,
                                .presence = presence});
    }
    replicator_.on_view(update, view_.apply(update, now()));
    take_turn();
  }

  void finish_sync() {
    store_.synced = store_.sync_all();
    replicator_.on_reached(store_.synced);
    take_turn();
  }

  void stage_message() {
    const MessageView message{.body = "staged"};
    store_.stage({first_id, Batch::of({&message, 1})});
  }

  OneLogStore store_;
  std::optional<Placement> wish_;
  bool leads_ = false;

 private:
  void take_turn() {
    replicator_.run();
    postbox_.flush();
  }

  Instant now() const override { return {}; }
  WallMillis wall_millis() const override { return 0; }
  void send(io::Parcel parcel) override {
    if (parcel.to.shard != control_shard) return;
    const auto asked = decoded<std::pair<io::Protocol, controller::ToControl>>(parcel.fields);
    wish_ = std::get<controller::Place>(asked.value().second).placements.at(0).second;
  }
  void set_peers(const std::vector<io::Peer>& /*peers*/) override {}
  void reconnect(NodeId /*node*/) override {}
  void on_lead_started(Primary& /*primary*/) override { leads_ = true; }
  void on_lead_ended(LogId /*log*/) override { leads_ = false; }
  void on_log_advanced(LogId /*log*/) override {}

  io::Postbox postbox_{{self.node}, *this};
  ClusterView view_;
  Gate gate_;
  Random random_{1};
  Replicator replicator_{{self, *this, postbox_, view_, gate_, random_}, store_};
};

TEST_F(Replicating, DamagedCopyThatIsHandedTheLeadLeavesInstead) {
  track();
  store_.is_damaged = true;
  show(Presence::up, {2, Epoch{2}, self, {self, other}});
  EXPECT_FALSE(leads_);
  EXPECT_TRUE(store_.is_damaged);
  EXPECT_EQ(wish_.value().in_sync, std::vector{other});
}

TEST_F(Replicating, InSyncHeirDropsWhatWasOnlyStaged) {
  track();
  stage_message();
  show(Presence::down, {1, Epoch{1}, other, {self, other}});
  show(Presence::down, Placement(wish_.value()));
  EXPECT_TRUE(leads_);
  EXPECT_TRUE(store_.live().empty());
}

TEST_F(Replicating, StaleHeirClaimsAsSoonAsItsMarkIsOnDiskAndKeepsWhatWasStaged) {
  track({.mode = definitions::MirrorMode::all, .promote_on_failure = true});
  stage_message();
  show(Presence::fenced, {2, Epoch{1}, other, {other}, {self.node}});
  EXPECT_TRUE(store_.marks().contains(outdated_mark));
  EXPECT_FALSE(wish_);

  finish_sync();
  ASSERT_TRUE(wish_);
  show(Presence::fenced, Placement(*wish_));
  EXPECT_TRUE(leads_);
  EXPECT_TRUE(store_.live().contains(first_id));
}

}  // namespace
}  // namespace warren::replication
