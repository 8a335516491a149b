#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "amqp/methods.h"
#include "session/client.h"
#include "session/output.h"
#include "session/refusals.h"

namespace warren::session {

struct Hub;

// From the protocol header to connection.open-ok.
class Handshake {
 public:
  struct Refusal {
    amqp::Error error;
    amqp::MethodId cause = amqp::no_method;
    // Set if a login failed: the client may not learn why, so this is for the log alone.
    std::optional<std::string> login_failure;
  };

  Handshake(Hub& hub, Output& output, Client& client)
      : hub_(hub), output_(output), client_(client) {}

  bool greeted() const { return step_ != Step::greeting; }
  bool done() const { return step_ == Step::done; }

  // Answers the client's first eight bytes. False if they ask for another protocol.
  bool greet(std::string_view header);
  std::optional<Refusal> on_method(std::string_view payload);

 private:
  enum class Step : std::uint8_t { greeting, starting, tuning, opening, done };

  template <class Method>
  std::optional<Refusal> expect(std::string_view payload, std::string_view state);
  std::optional<Refusal> on(const amqp::ConnectionStartOk& method);
  std::optional<Refusal> on(const amqp::ConnectionTuneOk& method);
  std::optional<Refusal> on(const amqp::ConnectionOpen& method);
  // Returns the user's name.
  Result<std::string_view> authenticate(std::string_view mechanism,
                                        std::string_view response) const;
  bool offers(std::string_view mechanism) const;
  Status log_in(std::string_view mechanism, std::string_view response);

  Hub& hub_;
  Output& output_;
  Client& client_;
  Step step_ = Step::greeting;
};

}  // namespace warren::session
