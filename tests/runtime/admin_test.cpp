#include <future>

#include "runtime/admin_call.h"
#include "runtime/blocking_wire.h"
#include "runtime/greeting.h"
#include "support.h"

namespace warren::runtime {
namespace {

// A peer port that echoes requests, except that it keeps "hold" for the test and drops "drop".
class Admin : public testing::Test {
 protected:
  void handle(const std::string& request, const AdminReply& reply) {
    ++requests_;
    if (request == "hold") {
      held_.add(reply);
    } else if (request != "drop") {
      reply(request);
    }
  }
  Result<std::string, CallError> ask(std::string_view request, Duration timeout = patience) const {
    return call(loopback, number_, test_cookie, request, timeout);
  }
  static std::optional<CallFailure> failure_of(const Result<std::string, CallError>& outcome) {
    return outcome ? std::nullopt : std::optional(outcome.error().failure);
  }

  LogCapture log_;
  std::atomic<int> requests_ = 0;
  Record<AdminReply> held_;
  std::unique_ptr<PeerPort> port_ = must(PeerPort::open(
      {{loopback}, test_cookie, [this](const std::string& request, const AdminReply& reply) {
         handle(request, reply);
       }}));
  const std::uint16_t number_ = port_->port();
};

TEST_F(Admin, AnswersRequestsOfAnySize) {
  for (const std::size_t size : {0, 5, 10 << 20}) {
    const std::string request = patterned_bytes(size, 3);
    EXPECT_TRUE(must(ask(request, Duration::max())) == request) << size;
  }
}

TEST_F(Admin, SendsTheLastReplyBeforeThePortCloses) {
  auto response = std::async(std::launch::async, [this] { return ask("hold"); });
  ASSERT_TRUE(held_.reaches(1));
  const std::string farewell = patterned_bytes(4 << 20, 4);
  held_.items()[0](farewell);
  port_.reset();
  EXPECT_TRUE(must(response.get()) == farewell);
}

TEST_F(Admin, AReplyAfterThePortHasGoneIsHarmless) {
  auto response = std::async(std::launch::async, [this] { return ask("hold"); });
  ASSERT_TRUE(held_.reaches(1));
  port_.reset();
  held_.items()[0]("too late");
  EXPECT_EQ(failure_of(response.get()), CallFailure::broken);
}

TEST_F(Admin, ADroppedReplyEndsTheCall) {
  EXPECT_EQ(failure_of(ask("drop")), CallFailure::broken);
}

TEST_F(Admin, TimesOut) {
  EXPECT_EQ(failure_of(ask("hold", 200ms)), CallFailure::timed_out);
}

TEST_F(Admin, NamesAnUnreachablePort) {
  port_.reset();
  const auto outcome = ask("anyone");
  ASSERT_EQ(failure_of(outcome), CallFailure::unreachable);
  EXPECT_EQ(outcome.error().message, "cannot talk to the node at 127.0.0.1:" +
                                         std::to_string(number_) + ": Connection refused");
}

TEST_F(Admin, DoesNothingForAWrongCookie) {
  EXPECT_EQ(failure_of(call(loopback, number_, "wrong", "stop", patience)),
            CallFailure::wrong_cookie);
  EXPECT_EQ(requests_, 0);
}

TEST_F(Admin, RefusesAnotherProtocolVersionByName) {
  const auto tls = must(TlsContext::create(test_cookie));
  BlockingWire wire(*tls, loopback, number_, patience);
  ASSERT_TRUE(wire.connect());
  const Speaks later{98, 99, "9.0.0"};
  const auto answer = read_answer(must(wire.exchange(hello_frame(AdminHello{}, later))), later);
  ASSERT_FALSE(answer);
  EXPECT_TRUE(answer.error().message.starts_with(
      "no peer protocol in common: the caller (Warren 9.0.0) speaks versions 98 to 99, and the "
      "node (Warren " WARREN_VERSION ") speaks version"));
  ASSERT_EQ(log_.lines.size(), 1);
  EXPECT_TRUE(log_.lines.items()[0].ends_with(answer.error().message));
}

TEST_F(Admin, TakesACommandFromTheNextRelease) {
  const auto tls = must(TlsContext::create(test_cookie));
  BlockingWire wire(*tls, loopback, number_, patience);
  ASSERT_TRUE(wire.connect());
  const std::uint32_t own = Speaks{}.newest;
  const Speaks next{own, own + 1, "next"};
  EXPECT_EQ(must(read_answer(must(wire.exchange(hello_frame(AdminHello{}, next))), next)), own);
  EXPECT_EQ(must(wire.exchange({.fields = "echo"})).fields, "echo");
}

TEST_F(Admin, HangsUpOnAnotherProtocolAndGoesOn) {
  TestClient stranger(number_);
  stranger.write("GET / HTTP/1.1\r\n\r\n");
  EXPECT_LT(stranger.read(100).size(), 100);
  EXPECT_TRUE(log_.lines.reaches(1));
  EXPECT_EQ(must(ask("still there")), "still there");
}

TEST_F(Admin, IdleConnectionsCannotKeepACallerOut) {
  std::vector<TestClient> idle;
  idle.reserve(300);
  while (idle.size() < 300) idle.emplace_back(number_);
  EXPECT_EQ(must(ask("let me in")), "let me in");
  char byte = 0;
  EXPECT_EQ(::recv(idle.front().socket(), &byte, 1, MSG_DONTWAIT), 0) << "the oldest gave way";
  EXPECT_EQ(log_.lines.size(), 0);
}

TEST_F(Admin, NeedsACookieAndAFreePort) {
  EXPECT_EQ(PeerPort::open({.address = {loopback}}).error().message, "the cookie is empty");
  EXPECT_TRUE(PeerPort::open({{loopback, number_}, test_cookie})
                  .error()
                  .message.starts_with("cannot listen on port " + std::to_string(number_)));
}

}  // namespace
}  // namespace warren::runtime
