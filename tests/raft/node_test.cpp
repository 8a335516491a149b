#include "raft/node.h"

#include <gtest/gtest.h>

#include "raft/timing.h"

// One real node, A, among peers that the test plays.
namespace warren::raft {
namespace {

constexpr NodeId a{1};
constexpr NodeId b{2};
constexpr NodeId c{3};
constexpr NodeId d{4};

Entry command_in(std::uint64_t term, std::string text = "x") {
  return {Term{term}, std::move(text)};
}

Entry voters_in(std::uint64_t term, std::vector<NodeId> nodes) {
  return {Term{term}, Voters{std::move(nodes)}};
}

class RaftNode : public testing::Test {
 protected:
  // The snapshot ends at index 1, so the entries start at 2.
  void boot(std::vector<NodeId> voters, std::uint64_t term = 0, std::vector<Entry> entries = {}) {
    disk = {{Term{term}}, {{Term{}, 1}, {std::move(voters)}, ""}, std::move(entries)};
    restart();
  }
  void restart() { node.emplace(a, disk, 1, now); }

  void write() {
    while (auto taken = node->take_write()) finish(std::move(*taken));
  }
  void finish(Write taken) {
    if (auto* whole = std::get_if<Stored>(&taken)) {
      disk = std::move(*whole);
    } else {
      ASSERT_TRUE(amend(disk, std::get<Amendment>(std::move(taken))));
    }
    node->on_written(now);
  }

  void hear(NodeId from, std::uint64_t term, Message::Body body) {
    node->receive(from, {Term{term}, std::move(body)}, now);
  }
  void pass(Duration time) { node->tick(now += time); }

  // The last message of that kind to `to`. All others are dropped.
  template <class Body>
  std::optional<Body> sent(NodeId to) {
    std::optional<Body> last;
    for (const Outgoing& out : node->take_messages()) {
      const auto* body = std::get_if<Body>(&out.message.body);
      if (out.to == to && body != nullptr) last = *body;
    }
    return last;
  }

  void win_with(NodeId helper) {
    pass(2s);
    hear(helper, raw(node->term()), PollGranted{});
    write();
    hear(helper, raw(node->term()), VoteGranted{});
    write();
    ASSERT_NE(node->leading(), nullptr);
  }

  Instant now{1h};
  Stored disk;
  std::optional<Node> node;
};

TEST_F(RaftNode, DoesNotCommitAnEarlierTermsEntryByCounting) {
  boot({a, b, c}, 3, {command_in(2)});
  win_with(b);
  hear(b, 4, Accepted{.received = 2, .durable = 2});
  EXPECT_EQ(node->commit(), 1U);
  hear(b, 4, Accepted{.received = 3, .durable = 2});
  EXPECT_EQ(node->commit(), 1U);
  hear(b, 4, Accepted{.received = 3, .durable = 3});
  EXPECT_EQ(node->commit(), 3U);
}

TEST_F(RaftNode, AcknowledgesAndCommitsOnlyWhatItHasChecked) {
  boot({a, b, c}, 1, {command_in(1), command_in(1), command_in(1)});
  hear(b, 2, Append{.previous = {Term{1}, 2}, .commit = 4});
  EXPECT_EQ(sent<Accepted>(b).value().received, 2U);
  EXPECT_EQ(node->commit(), 2U);
}

TEST_F(RaftNode, WriteOfEntriesThatWereSinceReplacedMakesNothingDurable) {
  boot({a, b, c});
  hear(b, 1, Append{.previous = {Term{}, 1}, .entries = {command_in(1)}});
  Write overtaken = node->take_write().value();
  hear(c, 2, Append{.previous = {Term{}, 1}, .entries = {command_in(2)}});
  finish(std::move(overtaken));
  EXPECT_EQ(sent<Accepted>(c).value().durable, 1U);
  write();
  EXPECT_EQ(sent<Accepted>(c).value().durable, 2U);
}

TEST_F(RaftNode, SnapshotLeavesOutUncommittedVoters) {
  boot({a, b, c}, 1);
  hear(b, 1, Append{{Term{}, 1}, {command_in(1), voters_in(1, {a, b, c, d})}, 2});
  node->compact(2, "state");
  write();
  EXPECT_FALSE(disk.snapshot.voters.contains(d));
  EXPECT_TRUE(node->log().voters().contains(d));
}

TEST_F(RaftNode, LastVotersAreNotTakenAsCommittedAfterARestart) {
  boot({a, b, c}, 1, {voters_in(1, {a, b})});
  win_with(b);
  EXPECT_FALSE(node->can_change_voters());
  hear(c, 3, Append{.previous = {Term{}, 1}, .entries = {command_in(3)}});
  EXPECT_TRUE(node->log().voters().contains(c));
}

TEST_F(RaftNode, VotersRollBackToTheCompactedOnes) {
  boot({a, b}, 1);
  hear(b, 1, Append{{Term{}, 1}, {voters_in(1, {a, b, c}), voters_in(1, {a, b, c, d})}, 2});
  node->compact(2, "state");
  hear(c, 2, Append{.previous = {Term{1}, 2}, .entries = {command_in(2)}});
  EXPECT_EQ(node->log().voters(), (Voters{{a, b, c}}));
}

TEST_F(RaftNode, ChangesVotersOneAtATime) {
  boot({a, b, c});
  win_with(b);
  hear(b, 1, Accepted{.received = 2, .durable = 2});
  node->add_voter(d, now);
  write();
  hear(b, 1, Accepted{.received = 3, .durable = 3});
  EXPECT_FALSE(node->can_change_voters());
  hear(d, 1, Accepted{.received = 3, .durable = 3});
  EXPECT_TRUE(node->can_change_voters());
}

TEST_F(RaftNode, VotesOnceInATermEvenDuringATransfer) {
  boot({a, b, c});
  win_with(b);
  node->transfer_to(b, now);
  EXPECT_FALSE(node->can_propose());
  hear(b, 1, Accepted{.received = 2, .durable = 2});
  EXPECT_TRUE(sent<TakeOver>(b));

  hear(c, 2, VoteRequest{{Term{1}, 2}});
  EXPECT_FALSE(sent<VoteGranted>(c)) << "the vote is not on disk yet";
  write();
  EXPECT_TRUE(sent<VoteGranted>(c));
  restart();
  hear(b, 2, VoteRequest{{Term{1}, 2}});
  write();
  EXPECT_FALSE(sent<VoteGranted>(b));
}

TEST_F(RaftNode, SoleVoterLeadsOnlyInANewDurableTerm) {
  boot({a}, 7);
  pass(0s);
  EXPECT_EQ(node->leading(), nullptr);
  write();
  EXPECT_TRUE(node->is_established());
  EXPECT_EQ(disk.ballot, (Ballot{Term{8}, a}));
}

TEST_F(RaftNode, LearnerThatHasNotHeardOfItsPromotionVotes) {
  boot({b}, 1);
  hear(b, 1, Poll{{Term{1}, 2}});
  EXPECT_TRUE(sent<PollGranted>(b));
  hear(b, 2, VoteRequest{{Term{1}, 2}});
  write();
  EXPECT_TRUE(sent<VoteGranted>(b));
}

TEST_F(RaftNode, VoterWhoseRemovalIsUncommittedStillCampaigns) {
  boot({a, b}, 1, {voters_in(1, {b})});
  win_with(b);
  hear(b, 2, Accepted{.received = 3, .durable = 3});
  EXPECT_EQ(node->commit(), 3U);
  EXPECT_EQ(node->leading(), nullptr);
}

TEST_F(RaftNode, RefusedPollShowsTheHigherTerm) {
  boot({a, b}, 9);
  hear(b, 2, Poll{{Term{2}, 5}});
  EXPECT_EQ(node->take_messages().at(0).message.term, Term{9});
  hear(b, 12, Outdated{});
  EXPECT_EQ(node->term(), Term{12});
}

TEST_F(RaftNode, LateAppendOrSnapshotAfterASnapshotChangesNothing) {
  boot({a, b, c});
  hear(b, 2, Snapshot{{Term{2}, 10}, {{a, b, c}}, "state"});
  hear(b, 2, Append{.previous = {Term{2}, 10}, .entries = {command_in(2)}});
  hear(b, 2, Append{.previous = {Term{}, 1}, .entries = {command_in(1), command_in(2)}});
  hear(b, 2, Snapshot{{Term{2}, 5}, {{a, b}}, "older"});
  write();
  EXPECT_EQ(disk.snapshot.state, "state");
  EXPECT_EQ(sent<Accepted>(b).value().durable, 11U);
}

TEST_F(RaftNode, StaysLoyalUntilTheLeadersLinkBreaks) {
  boot({a, b, c}, 1);
  hear(b, 1, Append{.previous = {Term{}, 1}});
  hear(c, 1, Poll{{Term{}, 1}});
  EXPECT_FALSE(sent<PollGranted>(c));
  node->on_link_down(b, now);
  hear(b, 1, Append{.previous = {Term{}, 1}});
  pass(0s);
  EXPECT_TRUE(sent<Poll>(c));
  EXPECT_EQ(node->term(), Term{1});
}

TEST_F(RaftNode, RoundNeedsAnswersFromAfterItsStart) {
  boot({a, b, c});
  win_with(b);
  const auto round = node->start_round();
  hear(b, 1, Accepted{.received = 2, .round = round - 1});
  EXPECT_FALSE(node->leading()->is_confirmed(round));
  hear(c, 1, Accepted{.received = 1, .round = round});
  EXPECT_TRUE(node->leading()->is_confirmed(round));
}

TEST_F(RaftNode, LeaderWithoutAMajorityStepsDown) {
  boot({a, b, c});
  win_with(b);
  pass(election_timeout_most);
  EXPECT_FALSE(node->leader(now));
}

TEST_F(RaftNode, ManyRejectionsBringOneSnapshot) {
  boot({a, b, c});
  win_with(b);
  hear(c, 1, Rejected{});
  EXPECT_TRUE(sent<Snapshot>(c));
  hear(c, 1, Rejected{});
  EXPECT_FALSE(sent<Snapshot>(c));
}

}  // namespace
}  // namespace warren::raft
