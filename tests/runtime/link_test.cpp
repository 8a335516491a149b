#include <tuple>

#include "base/random.h"
#include "runtime/blocking_wire.h"
#include "runtime/greeting.h"
#include "runtime/outgoing_link.h"
#include "support.h"

namespace warren::runtime {
namespace {

class PeerLinks : public testing::Test {
 protected:
  PeerLinks() {
    sender_.start();
    receiver_.start();
  }

  void link_up(ShardIndex shard = {}) {
    sender_.set_peers({receiver_.peer()}, shard);
    ASSERT_TRUE(sender_.seen(shard).ups.reaches(1));
  }
  void expect_delivery(const std::string& fields) {
    const std::size_t before = receiver_.seen().parcels.size();
    sender_.send({receiver_.id()}, fields);
    ASSERT_TRUE(receiver_.seen().parcels.reaches(before + 1));
    EXPECT_EQ(receiver_.seen().parcels.items().back().fields, fields);
  }

  LogCapture log_;
  TestNode sender_{1, 3};
  TestNode receiver_{2, 2};
};

TEST_F(PeerLinks, CarryParcelsOfEveryShapeInOrder) {
  link_up();
  Random random(7);
  std::vector<io::Parcel> sent(200);
  for (io::Parcel& parcel : sent) {
    parcel.fields = patterned_bytes(random.below(1 << random.below(16)), random.next());
    parcel.attachments.resize(random.below(4));
    for (Bytes& attachment : parcel.attachments) {
      attachment =
          Bytes::copy_of(patterned_bytes(random.below(1 << random.below(19)), random.next()));
    }
  }
  sent[100].attachments.push_back(Bytes::copy_of(patterned_bytes(20 << 20, 1)));
  for (const io::Parcel& parcel : sent)
    sender_.send({receiver_.id()}, parcel.fields, parcel.attachments);

  ASSERT_TRUE(receiver_.seen().parcels.reaches(sent.size()));
  const auto arrived = receiver_.seen().parcels.items();
  for (std::size_t i = 0; i < sent.size(); ++i) {
    ASSERT_TRUE(arrived[i].fields == sent[i].fields) << i;
    ASSERT_TRUE(arrived[i].attachments == sent[i].attachments) << i;
    for (const Bytes& each : arrived[i].attachments) EXPECT_EQ(each.pinned_bytes(), each.size());
  }
}

TEST_F(PeerLinks, ReachEveryLoopOfANodeWithFewerShards) {
  const ShardIndex from{2};
  link_up(from);
  sender_.send({receiver_.id(), ShardIndex{2}}, "for a shard that it lacks", {}, from);
  for (const ShardIndex to : {ShardIndex{0}, ShardIndex{1}, control_shard}) {
    sender_.send({receiver_.id(), to}, "hello", {}, from);
    ASSERT_TRUE(receiver_.seen(to).parcels.reaches(1));
    const io::Parcel parcel = receiver_.seen(to).parcels.items().front();
    EXPECT_EQ(parcel.fields, "hello");
    EXPECT_EQ(parcel.from, (io::Address{sender_.id(), from}));
    EXPECT_EQ(parcel.to, (io::Address{receiver_.id(), to}));
  }
}

TEST_F(PeerLinks, FindAPeerByName) {
  sender_.set_peers({{receiver_.id(), "localhost", receiver_.peer().port}});
  ASSERT_TRUE(sender_.seen().ups.reaches(1));
  expect_delivery("by name");
}

TEST_F(PeerLinks, StayDownWhileTheBrokerIsStoppedAndThenReturn) {
  link_up();
  receiver_.stop();
  ASSERT_TRUE(sender_.seen().downs.reaches(2));
  sender_.send({receiver_.id()}, "dropped");
  EXPECT_EQ(sender_.seen().ups.size(), 1);

  receiver_.start();
  ASSERT_TRUE(sender_.seen().ups.reaches(2));
  expect_delivery("after");
  EXPECT_EQ(receiver_.seen().parcels.size(), 1);
}

TEST_F(PeerLinks, AreNotReportedDownWhenTheyBreakWhileThePeerLives) {
  link_up();
  // Another link from the same address makes the receiver close the sender's.
  const auto tls = must(TlsContext::create(test_cookie));
  BlockingWire newer(*tls, loopback, receiver_.peer().port, patience);
  ASSERT_TRUE(newer.connect());
  std::ignore = newer.exchange(hello_frame(LinkHello{{sender_.id()}, receiver_.id()}));

  ASSERT_TRUE(sender_.seen().ups.reaches(2));
  expect_delivery("after");
  EXPECT_EQ(sender_.seen().downs.size(), 0);
}

TEST_F(PeerLinks, ComeFromTheNextReleaseButNotFromOneThatHasDroppedThisVersion) {
  const auto tls = must(TlsContext::create(test_cookie));
  const auto greet = [&](const Speaks& caller) {
    BlockingWire wire(*tls, loopback, receiver_.peer().port, patience);
    EXPECT_TRUE(wire.connect());
    Frame hello = hello_frame(LinkHello{{sender_.id()}, receiver_.id()}, caller);
    hello.fields += "a new field";
    return read_answer(must(wire.exchange(std::move(hello))), caller);
  };
  const std::uint32_t own = Speaks{}.newest;
  EXPECT_EQ(must(greet({own, own + 1, "next"})), own);
  const auto refused = greet({own + 1, own + 2, std::string(900, 'x')});
  ASSERT_FALSE(refused);
  EXPECT_TRUE(refused.error().message.starts_with("no peer protocol in common"));
}

TEST(Greeting, ACallerTakesTheNewestVersionThatItSharesWithALaterNode) {
  const std::uint32_t own = Speaks{}.newest;
  EXPECT_EQ(must(read_answer(acceptance_frame({own, own + 1, "next"}))), own);
  EXPECT_FALSE(read_answer(acceptance_frame({own + 1, own + 2, "later"})));
  EXPECT_FALSE(read_answer({}));
}

TEST_F(PeerLinks, ReportARefusedConnection) {
  // Bound, so that nobody else can be there, but not listening.
  const Descriptor holder(::socket(AF_INET, SOCK_STREAM, 0));
  SocketAddress address = must(resolve(loopback, 0)).front();
  ASSERT_EQ(::bind(holder.get(), address.get(), address.size), 0);
  const std::uint16_t port = endpoints_of(holder.get()).local_port;
  sender_.set_peers({{NodeId{9}, loopback, port}});
  ASSERT_TRUE(sender_.seen().downs.reaches(1));
  EXPECT_EQ(sender_.seen().downs.items().front(), NodeId{9});
}

TEST_F(PeerLinks, AreRefusedByAnotherNodeAtThatAddress) {
  sender_.set_peers({{NodeId{9}, loopback, receiver_.peer().port}}, control_shard);
  ASSERT_TRUE(sender_.seen(control_shard).downs.reaches(3));
  EXPECT_EQ(sender_.seen(control_shard).ups.size(), 0);
  ASSERT_EQ(log_.lines.size(), 1);
  EXPECT_TRUE(log_.lines.items()[0].ends_with(
      "meant for node 0000000000000009, but this is node 0000000000000002"));
}

TEST_F(PeerLinks, AreRefusedWithAnotherCookieWhichEachSideLogsOnce) {
  TestNode stranger(3, 1, "another cookie");
  stranger.start();
  stranger.set_peers({receiver_.peer()}, control_shard);
  ASSERT_TRUE(stranger.seen(control_shard).downs.reaches(3));
  EXPECT_EQ(stranger.seen(control_shard).ups.size(), 0);
  ASSERT_EQ(log_.lines.size(), 2);
  for (const std::string& line : log_.lines.items()) {
    EXPECT_TRUE(line.ends_with("the two sides have different cookies")) << line;
  }
}

TEST_F(PeerLinks, AreKeptWhenNamedAgainAndReplacedOnRequest) {
  link_up();
  sender_.set_peers({receiver_.peer()});
  expect_delivery("same link");
  EXPECT_EQ(sender_.seen().ups.size(), 1);

  run_on(sender_.loop(), [&] { sender_.loop().environment().network.reconnect(receiver_.id()); });
  ASSERT_TRUE(sender_.seen().ups.reaches(2));
  expect_delivery("new link");
  EXPECT_EQ(sender_.seen().downs.size(), 0);
}

TEST_F(PeerLinks, CarryNothingToAPeerThatWasDropped) {
  link_up();
  sender_.set_peers({});
  sender_.send({receiver_.id()}, "dropped");
  sender_.set_peers({receiver_.peer()});
  ASSERT_TRUE(sender_.seen().ups.reaches(2));
  expect_delivery("after");
  EXPECT_EQ(receiver_.seen().parcels.size(), 1);
}

TEST_F(PeerLinks, EndWhenANewerOneComesFromTheSameAddress) {
  const auto tls = must(TlsContext::create(test_cookie));
  BlockingWire older(*tls, loopback, receiver_.peer().port, patience);
  ASSERT_TRUE(older.connect());
  ASSERT_TRUE(
      read_answer(must(older.exchange(hello_frame(LinkHello{{sender_.id()}, receiver_.id()})))));
  link_up();

  const auto outcome = older.exchange({.fields = "late"});
  ASSERT_FALSE(outcome);
  EXPECT_EQ(outcome.error().failure, CallFailure::broken);
  expect_delivery("newer");
  EXPECT_EQ(receiver_.seen().parcels.size(), 1);
}

TEST_F(PeerLinks, AreResetWhenTooMuchIsUnsent) {
  link_up();
  const Bytes large = Bytes::allocate(1 << 20);
  sender_.send({receiver_.id()}, "too much",
               std::vector(link_unsent_bytes_max / large.size(), large));
  ASSERT_TRUE(sender_.seen().ups.reaches(2));
  EXPECT_EQ(sender_.seen().downs.size(), 1);
  expect_delivery("after");
  EXPECT_EQ(receiver_.seen().parcels.size(), 1);
}

}  // namespace
}  // namespace warren::runtime
