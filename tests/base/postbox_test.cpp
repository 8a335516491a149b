#include "io/postbox.h"

#include <gtest/gtest.h>

namespace warren::io {
namespace {

class PostboxTest : public testing::Test, public Network {
 protected:
  void send(Parcel parcel) override { sent.push_back(std::move(parcel)); }
  void set_peers(const std::vector<Peer>& /*peers*/) override {}
  void reconnect(NodeId /*node*/) override {}

  const Address self{NodeId{1}, ShardIndex{0}};
  const Address neighbour{NodeId{1}, ShardIndex{1}};
  const Address peer{NodeId{2}, ShardIndex{0}};
  Postbox postbox{self, *this};
  std::vector<Parcel> sent;
};

TEST_F(PostboxTest, SendsOneParcelPerDestinationAtFlush) {
  postbox.send(peer, Protocol::replication, 1);
  postbox.send(neighbour, Protocol::replication, 2);
  postbox.send(peer, Protocol::to_queue, 3);
  EXPECT_TRUE(sent.empty());
  postbox.flush();
  postbox.flush();
  ASSERT_EQ(sent.size(), 2U);
  EXPECT_EQ(sent[0].from, self);
  EXPECT_EQ(sent[0].to, peer);
  EXPECT_EQ(sent[0].fields, encoded(std::pair(Protocol::replication, 1)) +
                                encoded(std::pair(Protocol::to_queue, 3)));
  EXPECT_EQ(sent[1].to, neighbour);
}

TEST_F(PostboxTest, SharesBodiesInsteadOfCopyingThem) {
  const Bytes body = Bytes::copy_of("body");
  postbox.send(neighbour, Protocol::to_queue, body);
  postbox.flush();
  Decoder decoder(sent.at(0).fields, sent.at(0).attachments);
  Protocol protocol{};
  Bytes received;
  decoder(protocol, received);
  EXPECT_TRUE(decoder.ok() && decoder.at_end());
  EXPECT_EQ(received.data(), body.data());
}

TEST_F(PostboxTest, DiscardsOnlyWhatIsForThatNode) {
  postbox.send(peer, Protocol::replication);
  postbox.send(neighbour, Protocol::replication);
  postbox.discard(peer.node);
  postbox.flush();
  ASSERT_EQ(sent.size(), 1U);
  EXPECT_EQ(sent[0].to, neighbour);
}

TEST_F(PostboxTest, HandsBackItsOwnParcelOnce) {
  postbox.send(neighbour, Protocol::replication);
  postbox.send(self, Protocol::replication);
  EXPECT_EQ(postbox.take_own().value().to, self);
  EXPECT_FALSE(postbox.take_own());
  postbox.flush();
  EXPECT_EQ(sent.size(), 1U);
}

}  // namespace
}  // namespace warren::io
