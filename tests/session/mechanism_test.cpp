#include "session/broker.h"

namespace warren::session {
namespace {

class Mechanisms : public Broker {
 protected:
  Mechanisms() : Broker({.mechanisms = {"EXTERNAL", "AMQPLAIN"}}) {}

  static io::Endpoints certified(const std::string& name) {
    return {.loopback = true, .tls = io::TlsPeer{.login_name = name}};
  }

  // What is offered, and the answer to the login.
  Texts try_login(const io::Endpoints& ends, std::string_view mechanism,
                  std::string_view response = "") {
    FakeStream client;
    client.ends = ends;
    const amqp::Table properties{
        {"capabilities", amqp::Table{{"authentication_failure_close", true}}}};
    sessions.accept(client)->on_input(
        std::string(amqp::protocol_header) +
        frame_of(amqp::ConnectionStartOk{properties, mechanism, {response}, "en_US"}, 0));
    amqp::Frame start;
    EXPECT_EQ(amqp::read_frame(client.output, amqp::frame_bytes_min, start),
              amqp::FrameStatus::complete);
    return {std::string(amqp::read_method<amqp::ConnectionStart>(start.payload)->mechanisms.text),
            read(client).back()};
  }
};

TEST_F(Mechanisms, ExternalLogsInAsTheCertificatesUser) {
  EXPECT_EQ(try_login(certified("guest"), "EXTERNAL"),
            (Texts{"EXTERNAL AMQPLAIN", "connection.tune"}));
}

TEST_F(Mechanisms, ExternalNeedsAKnownUserWhateverTheResponseClaims) {
  for (const char* name : {"", "stranger"}) {
    EXPECT_EQ(try_login(certified(name), "EXTERNAL", "guest").back(),
              "connection.close 403 0/0 ACCESS_REFUSED - Login was refused using authentication "
              "mechanism EXTERNAL. For details see the broker logfile.");
  }
}

TEST_F(Mechanisms, ACertificateDoesNotLetALoopbackUserInFromAfar) {
  io::Endpoints ends = certified("guest");
  ends.loopback = false;
  EXPECT_TRUE(try_login(ends, "EXTERNAL").back().starts_with("connection.close 403"));
}

TEST_F(Mechanisms, OnlyWhatWasOfferedIsAccepted) {
  const std::string invalid =
      "connection.close 503 10/11 COMMAND_INVALID - invalid authentication mechanism ";
  EXPECT_EQ(try_login({.loopback = true}, "EXTERNAL"), (Texts{"AMQPLAIN", invalid + "'EXTERNAL'"}));
  EXPECT_EQ(try_login(certified("guest"), "PLAIN", {"\0guest\0guest", 12}).back(),
            invalid + "'PLAIN'");
}

}  // namespace
}  // namespace warren::session
