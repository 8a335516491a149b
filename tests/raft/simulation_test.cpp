#include <gtest/gtest.h>

#include <array>
#include <map>

#include "base/checksum.h"
#include "base/codec.h"
#include "fakes/seeds.h"
#include "raft/node.h"

namespace warren::raft {
namespace {

// Five nodes on a network that loses, repeats and reorders, with disks that finish at any time. A
// node's state is a checksum of the entries that it has applied.
class Group {
 public:
  explicit Group(std::uint64_t seed) : random_(seed) {
    for (std::size_t i = 0; i < size; ++i) everyone_.push_back(NodeId{i});
    peers_[0].disk.snapshot = {{Term{}, 1}, {{NodeId{0}}}, "first"};
    for (const NodeId id : everyone_) restart(id);
  }

  void run() {
    for (int step = 0; step < 2000 && !testing::Test::HasFailure(); ++step) disturb();
    for (const NodeId id : everyone_) {
      peer_of(id).is_cut_off = false;
      restore_links(id);
    }
    for (int step = 0; step < 60; ++step) settle(100ms);
    const auto leader = std::find_if(peers_.begin(), peers_.end(),
                                     [](const Peer& peer) { return peer.node->can_propose(); });
    ASSERT_NE(leader, peers_.end()) << "no leader after the faults ended";
    const Index last = leader->node->propose("last");
    settle(0ms);
    for (const Peer& peer : peers_) EXPECT_EQ(peer.applied, last);
  }

 private:
  static constexpr std::size_t size = 5;
  struct Round {
    Term term{};
    std::uint64_t number = 0;
  };
  struct Peer {
    std::optional<Node> node;
    Stored disk;
    std::optional<Write> writing;
    Index applied = 0;
    std::string state;
    bool is_cut_off = false;
    std::optional<Round> doomed_round;  // Started after a later term had a leader.
  };
  struct Letter {
    NodeId from{};
    Outgoing out;
  };

  Peer& peer_of(NodeId id) { return peers_[raw(id)]; }
  NodeId anyone() { return NodeId{random_.below(size)}; }

  void disturb() {
    const NodeId id = anyone();
    const std::uint64_t roll = random_.below(200);
    if (roll < 30) {
      deliver_a_stray();
    } else if (roll < 100) {
      hop();
    } else if (roll < 120) {
      now_ += random_.between(0ms, random_.one_in(3) ? 1s : 60ms);
    } else if (roll < 126) {
      campaign_unasked(id);
      if (random_.one_in(2)) campaign_unasked(anyone());
    } else if (roll < 175) {
      use(random_.one_in(2) || leaders_.empty() ? id : leaders_.rbegin()->second);
    } else if (roll < 180) {
      peer_of(id).node->on_link_down(anyone(), now_);
    } else if (roll < 184) {
      restore_links(id);
    } else if (roll < 196) {
      peer_of(id).is_cut_off = random_.one_in(3);
    } else {
      restart(id);
    }
    end_turn(id);
  }

  // Polls keep most bad elections from starting, but safety must not depend on them.
  void campaign_unasked(NodeId id) {
    Node& node = *peer_of(id).node;
    node.receive(anyone(), {node.term(), TakeOver{}}, now_);
  }

  void restore_links(NodeId id) {
    for (const NodeId other : everyone_) {
      if (other != id) peer_of(id).node->on_link_up(other, now_);
    }
  }

  // Most letters arrive and most writes end. Some letters, or copies of them, are kept for later.
  void hop() {
    for (Letter& letter : std::exchange(letters_, {})) {
      if (random_.one_in(10)) strays_.push_back(letter);
      if (!random_.one_in(6)) deliver(std::move(letter));
    }
    for (const NodeId id : everyone_) {
      if (!random_.one_in(3)) finish_write(id);
      end_turn(id);
    }
  }

  void deliver_a_stray() {
    if (strays_.empty()) return;
    std::swap(strays_[random_.below(strays_.size())], strays_.back());
    deliver(std::move(strays_.back()));
    strays_.pop_back();
  }

  void deliver(Letter letter) {
    Peer& receiver = peer_of(letter.out.to);
    if (receiver.is_cut_off || peer_of(letter.from).is_cut_off) return;
    receiver.node->receive(letter.from, std::move(letter.out.message), now_);
    end_turn(letter.out.to);
  }

  void use(NodeId id) {
    Peer& peer = peer_of(id);
    Node& node = *peer.node;
    const NodeId other = anyone();
    const Voters& voters = node.log().voters();
    if (random_.one_in(8) && peer.applied > node.log().base()) {
      node.compact(peer.applied, peer.state);
    } else if (node.can_change_voters() && random_.one_in(2)) {
      if (!voters.contains(other)) {
        node.add_voter(other, now_);
      } else if (voters.nodes.size() > 1 && random_.one_in(2)) {
        node.remove_voter(other, now_);
      }
    } else if (node.can_propose() && other != id && random_.one_in(4)) {
      node.transfer_to(other, now_);
    } else if (node.is_established() && node.term() < leaders_.rbegin()->first &&
               random_.one_in(2)) {
      peer.doomed_round = Round{node.term(), node.start_round()};
    } else if (node.can_propose()) {
      node.propose(std::to_string(random_.next()));
    }
  }

  void store(Peer& peer) {
    Write write = *std::exchange(peer.writing, std::nullopt);
    if (auto* whole = std::get_if<Stored>(&write)) {
      peer.disk = std::move(*whole);
    } else {
      ASSERT_TRUE(amend(peer.disk, std::get<Amendment>(std::move(write))));
    }
  }

  void finish_write(NodeId id) {
    Peer& peer = peer_of(id);
    if (!peer.writing) return;
    store(peer);
    peer.node->on_written(now_);
  }

  void restart(NodeId id) {
    Peer& peer = peer_of(id);
    if (peer.writing && random_.one_in(2)) store(peer);
    peer.writing.reset();
    peer.applied = 0;
    peer.node.emplace(id, peer.disk, random_.next(), now_);
    peer.node->set_learners(everyone_, now_);
  }

  void end_turn(NodeId id) {
    Peer& peer = peer_of(id);
    peer.node->tick(now_);
    apply(peer);
    if (peer.node->leading() != nullptr) check_leader(id);
    if (!peer.writing) peer.writing = peer.node->take_write();
    for (Outgoing& out : peer.node->take_messages()) letters_.push_back({id, std::move(out)});
  }

  void apply(Peer& peer) {
    const Log& log = peer.node->log();
    if (peer.applied < log.base()) {
      peer.applied = log.base();
      peer.state = log.snapshot().state;
      check_committed(peer);
    }
    while (peer.applied < peer.node->commit()) {
      peer.state = std::to_string(checksum(peer.state + encoded(log.at(++peer.applied))));
      check_committed(peer);
    }
  }

  void check_committed(const Peer& peer) {
    const Log& log = peer.node->log();
    const Snapshot seen{log.position(peer.applied), log.voters_at(peer.applied), peer.state};
    EXPECT_TRUE(committed_.try_emplace(peer.applied, seen).first->second == seen)
        << "two nodes differ at index " << peer.applied;
  }

  void check_leader(NodeId id) {
    const Peer& peer = peer_of(id);
    const Node& node = *peer.node;
    EXPECT_EQ(leaders_.emplace(node.term(), id).first->second, id) << "two leaders in one term";
    const Position newest = committed_.rbegin()->second.last;
    EXPECT_TRUE(node.term() < newest.term || node.log().holds(newest))
        << "a leader lacks a committed entry";
    if (peer.doomed_round && peer.doomed_round->term == node.term()) {
      EXPECT_FALSE(node.leading()->is_confirmed(peer.doomed_round->number))
          << "a replaced leader confirmed a round";
    }
  }

  // Time passes, and then the network and the disks work until nothing is left to do.
  void settle(Duration time) {
    now_ += time;
    for (bool busy = true; busy;) {
      for (Letter& letter : std::exchange(letters_, {})) deliver(std::move(letter));
      busy = false;
      for (const NodeId id : everyone_) {
        finish_write(id);
        end_turn(id);
        busy = busy || peer_of(id).writing || !letters_.empty();
      }
    }
  }

  Random random_;
  Instant now_{1h};
  std::vector<NodeId> everyone_;
  std::array<Peer, size> peers_;
  std::vector<Letter> letters_;
  std::vector<Letter> strays_;
  std::map<Term, NodeId> leaders_;
  std::map<Index, Snapshot> committed_;
};

TEST(RaftSimulation, StaysSafeAndRecovers) {
  const fakes::SeedRange seeds = fakes::seeds_to_run(20);
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    Group(seed).run();
    ASSERT_FALSE(HasFailure()) << "replay with WARREN_SEED=" << seed;
  }
}

}  // namespace
}  // namespace warren::raft
