#include <sys/resource.h>

#include <atomic>

#include "runtime/client_listener.h"
#include "runtime/sockets.h"
#include "support.h"

namespace warren::runtime {
namespace {

void put(io::Stream& stream, std::string_view bytes) {
  stream.commit(bytes.copy(stream.prepare(bytes.size()).data(), bytes.size()));
}

// A listener whose handlers take whole lines, and give each to `on_line`.
class Streams : public testing::Test {
 protected:
  class LineHandler final : public io::StreamHandler {
   public:
    LineHandler(Streams& test, io::Stream& stream) : test_(test), stream_(stream) {}
    ~LineHandler() override { ++test_.destroyed_; }

    std::size_t on_input(std::string_view bytes) override {
      std::size_t consumed = 0;
      for (std::size_t end = 0;
           !test_.paused_ && (end = bytes.find('\n', consumed)) != bytes.npos;) {
        const std::string_view line = bytes.substr(consumed, end + 1 - consumed);
        consumed = end + 1;
        test_.on_line_(stream_, line);
        test_.lines_.add(std::string(line));
      }
      return consumed;
    }
    void on_output_sent() override { test_.unsent_.add(stream_.unsent_bytes()); }

   private:
    Streams& test_;
    io::Stream& stream_;
  };

  struct Accepted {
    ShardIndex shard;
    io::Stream* stream;
    io::Endpoints endpoints;
  };

  Streams() { node_.start(); }

  std::unique_ptr<ClientListener> make_listener(const std::vector<ListenAddress>& addresses) {
    return ClientListener::create(node_.loops(), addresses,
                                  [this](ShardIndex shard, io::Stream& stream) {
                                    accepted_.add({shard, &stream, stream.endpoints()});
                                    return std::make_unique<LineHandler>(*this, stream);
                                  });
  }
  std::uint16_t listen(const std::string& host = loopback) {
    listener_ = make_listener({{host}});
    EXPECT_TRUE(listener_->open());
    return listener_->ports().at(0);
  }
  void pause_after_each_line() {
    on_line_ = [this](io::Stream& stream, std::string_view /*line*/) {
      paused_ = true;
      stream.pause_input();
    };
  }
  void resume() {
    run_on(node_.loop(), [this] {
      paused_ = false;
      accepted_.items().at(0).stream->resume_input();
    });
  }
  [[nodiscard]] bool handler_is_destroyed() const {
    return eventually([this] { return destroyed_ == 1; });
  }

  LogCapture log_;
  std::function<void(io::Stream&, std::string_view)> on_line_ = put;
  std::atomic<bool> paused_ = false;
  std::atomic<int> destroyed_ = 0;
  Record<Accepted> accepted_;
  Record<std::string> lines_;
  Record<std::size_t> unsent_;
  TestNode node_{1, 2};
  std::unique_ptr<ClientListener> listener_;
};

TEST_F(Streams, OfferTheUnconsumedRestWithWhatFollows) {
  TestClient client(listen());
  client.write("one\ntw");
  EXPECT_EQ(client.read(4), "one\n");
  client.write("o\n");
  EXPECT_EQ(client.read(4), "two\n");
}

TEST_F(Streams, CarryLinesOfEverySizeUnchanged) {
  std::string text;
  for (const std::size_t size : {1, 16'383, 16'385, 70'000, 3, 262'144, 3'000'000, 300'000, 10}) {
    std::string line = patterned_bytes(size, size);
    for (std::size_t at = 0; (at = line.find('\n', at)) != line.npos;) line[at] = ' ';
    text += line + '\n';
  }
  TestClient client(listen());
  client.write(text);
  EXPECT_TRUE(client.read(text.size()) == text);
}

TEST_F(Streams, ReportOutputFallingAsASlowClientReads) {
  const std::string bulk = patterned_bytes(24 << 20, 1);
  on_line_ = [&](io::Stream& stream, std::string_view /*line*/) { put(stream, bulk); };
  TestClient client(listen());
  client.write("go\n");
  ASSERT_TRUE(unsent_.reaches(1));
  EXPECT_GT(unsent_.items().front(), 0);

  EXPECT_TRUE(client.read(bulk.size()) == bulk);
  EXPECT_TRUE(eventually([&] { return unsent_.items().back() == 0; }));
}

TEST_F(Streams, OfferAllInputAcrossPausesBeforeEnding) {
  pause_after_each_line();
  TestClient client(listen());
  client.write("a\nb\n");
  ASSERT_TRUE(lines_.reaches(1));
  client.write("c\n");
  client.close();

  for (std::size_t offered = 1; offered <= 3; ++offered) {
    ASSERT_TRUE(lines_.reaches(offered));
    let_turns_pass(node_.loop());
    ASSERT_EQ(lines_.size(), offered);
    ASSERT_EQ(destroyed_, 0);
    resume();
  }
  EXPECT_TRUE(handler_is_destroyed());
  EXPECT_EQ(lines_.items(), (std::vector<std::string>{"a\n", "b\n", "c\n"}));
}

TEST_F(Streams, NoticeAResetWhilePaused) {
  pause_after_each_line();
  TestClient client(listen());
  client.write("a\n");
  ASSERT_TRUE(lines_.reaches(1));
  client.reset();
  EXPECT_TRUE(handler_is_destroyed());
}

TEST_F(Streams, SendTheLastBytesToAClientThatIsStillWriting) {
  const std::string farewell = patterned_bytes(1 << 20, 2);
  on_line_ = [&](io::Stream& stream, std::string_view /*line*/) {
    put(stream, farewell);
    stream.close();
  };
  TestClient client(listen());
  client.write("bye\n" + std::string(8 << 20, 'x'));
  EXPECT_TRUE(client.read(farewell.size()) == farewell);
  EXPECT_TRUE(client.ends_in_order());
  EXPECT_TRUE(handler_is_destroyed());
}

TEST_F(Streams, AnswerAClientThatHasFinishedWriting) {
  TestClient client(listen());
  client.write("last\n");
  ::shutdown(client.socket(), SHUT_WR);
  EXPECT_EQ(client.read(100), "last\n");
  EXPECT_TRUE(handler_is_destroyed());
}

TEST_F(Streams, EndWhenTheLoopsStop) {
  TestClient client(listen());
  ASSERT_TRUE(accepted_.reaches(1));
  node_.loops().stop();
  EXPECT_EQ(destroyed_, 1);
  EXPECT_TRUE(client.ends_in_order());
}

TEST_F(Streams, AreSpreadEvenlyOverTheShards) {
  const std::uint16_t port = listen();
  std::vector<TestClient> clients;
  clients.reserve(10);
  while (clients.size() < 10) clients.emplace_back(port);
  ASSERT_TRUE(accepted_.reaches(10));
  int on_first = 0;
  for (const Accepted& each : accepted_.items()) on_first += each.shard == ShardIndex{0} ? 1 : 0;
  EXPECT_EQ(on_first, 5);
}

TEST_F(Streams, NameAnIpv4ClientOfADualStackPortPlainly) {
  const std::uint16_t port = listen("");
  TestClient client(port);
  ASSERT_TRUE(accepted_.reaches(1));
  const io::Endpoints endpoints = accepted_.items()[0].endpoints;
  EXPECT_EQ(endpoints.peer_host, loopback);
  EXPECT_EQ(endpoints.peer_port, endpoints_of(client.socket()).local_port);
  EXPECT_EQ(endpoints.local_port, port);
  EXPECT_TRUE(endpoints.loopback);
}

TEST_F(Streams, AcceptIpv6ClientsByDefault) {
  if (!listen_on({"::1"})) GTEST_SKIP() << "this machine has no IPv6";
  TestClient client(listen(""), "::1");
  ASSERT_TRUE(accepted_.reaches(1));
  EXPECT_EQ(accepted_.items()[0].endpoints.peer_host, "::1");
  EXPECT_TRUE(accepted_.items()[0].endpoints.loopback);
}

TEST_F(Streams, OutliveAPortThatClosesAndOpensAgain) {
  const std::uint16_t port = listen();
  TestClient early(port);
  ASSERT_TRUE(accepted_.reaches(1));
  listener_->close();
  EXPECT_FALSE(TestClient(port).connected());

  listener_ = make_listener({{loopback, port}});
  ASSERT_TRUE(listener_->open());
  listener_->close();
  ASSERT_TRUE(listener_->open());
  TestClient late(port);
  for (TestClient* client : {&early, &late}) {
    client->write("hi\n");
    EXPECT_EQ(client->read(3), "hi\n");
  }
}

TEST_F(Streams, ABusyPortIsNamedInTheError) {
  const std::uint16_t port = listen();
  const auto second = make_listener({{loopback}, {loopback, port}});
  const Status opened = second->open();
  ASSERT_FALSE(opened);
  EXPECT_EQ(opened.error().message, "cannot listen on port " + std::to_string(port) +
                                        " of 127.0.0.1: Address already in use");
  EXPECT_TRUE(second->ports().empty());
}

TEST_F(Streams, AreAcceptedAgainAfterDescriptorsRanOut) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "UBSan needs descriptors of its own to check a virtual call";
#endif
  const std::uint16_t port = listen();
  SocketAddress address = must(resolve(loopback, port)).front();
  const Descriptor waiting(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  rlimit usual{};
  ASSERT_EQ(::getrlimit(RLIMIT_NOFILE, &usual), 0);
  const rlimit none{.rlim_cur = 0, .rlim_max = usual.rlim_max};

  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &none), 0);
  EXPECT_EQ(::connect(waiting.get(), address.get(), address.size), 0);
  EXPECT_TRUE(log_.lines.reaches(1));
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &usual), 0);

  EXPECT_TRUE(accepted_.reaches(1));
  EXPECT_EQ(log_.lines.items(),
            std::vector{"cannot accept connections on port " + std::to_string(port) +
                        " for now: Too many open files"});
}

}  // namespace
}  // namespace warren::runtime
