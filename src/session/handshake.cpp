#include "session/handshake.h"

#include <fmt/core.h>

#include <algorithm>

#include "amqp/table.h"
#include "base/contains.h"
#include "definitions/access.h"
#include "session/hub.h"

namespace warren::session {
namespace {

// Clients pick their behaviour by the product and version, so those are RabbitMQ's.
amqp::Table server_properties(std::string_view cluster_name) {
  const amqp::Table capabilities{{"publisher_confirms", true},
                                 {"exchange_exchange_bindings", true},
                                 {"basic.nack", true},
                                 {"consumer_cancel_notify", true},
                                 {"connection.blocked", true},
                                 {"consumer_priorities", true},
                                 {"authentication_failure_close", true},
                                 {"per_consumer_qos", true},
                                 {"direct_reply_to", true}};
  return {{"capabilities", capabilities},
          {"cluster_name", cluster_name},
          {"copyright", "The Warren authors"},
          {"information", "This is Warren " WARREN_VERSION ", standing in for RabbitMQ."},
          {"platform", "Warren " WARREN_VERSION},
          {"product", "RabbitMQ"},
          {"version", rabbitmq_version}};
}

struct Credentials {
  std::string_view user;
  std::string_view password;
};

// An identity to act as, which is ignored, then NUL, the user, NUL and the password.
Result<Credentials> read_plain(std::string_view response) {
  if (std::count(response.begin(), response.end(), '\0') != 2) return Error{"malformed response"};
  response.remove_prefix(response.find('\0') + 1);
  const std::size_t between = response.find('\0');
  return Credentials{response.substr(0, between), response.substr(between + 1)};
}

Result<Credentials> read_amqplain(std::string_view response) {
  const amqp::TableView fields = amqp::TableView::parse(response).value_or(amqp::TableView());
  const std::optional<std::string_view> user = fields.find_string("LOGIN");
  const std::optional<std::string_view> password = fields.find_string("PASSWORD");
  if (!user || !password) return Error{"the response lacks a LOGIN or PASSWORD string"};
  return Credentials{*user, *password};
}

Verdict check_negotiated(std::string_view field, std::uint32_t value, std::uint32_t least,
                         std::uint32_t most) {
  const auto outside = [&](std::string_view how, std::uint32_t bound) {
    return connection_error(
        amqp::ReplyCode::not_allowed,
        fmt::format("negotiated {} = {} is {} allowed value ({})", field, value, how, bound));
  };
  if (value != 0 && value < least) return outside("lower than the minimum", least);
  if (most != 0 && (value == 0 || value > most)) return outside("higher than the maximum", most);
  return {};
}

Verdict check_tuning(const amqp::ConnectionTuneOk& tuning, const Options& options) {
  WARREN_TRY(check_negotiated("frame_max", tuning.frame_max, amqp::frame_bytes_min,
                              options.frame_bytes_max));
  // Zero says only that the client has no limit of its own.
  if (tuning.channel_max == 0) return {};
  return check_negotiated("channel_max", tuning.channel_max, 1, options.channels_max);
}

Verdict check_room(const Hub& hub, const std::string& user, const std::string& vhost) {
  using enum definitions::Limit;
  if (const auto most = hub.headcount.reached_limit(hub.catalog(), {vhost_connections, vhost})) {
    return connection_error(
        amqp::ReplyCode::not_allowed,
        fmt::format("access to vhost '{}' refused for user '{}': connection limit ({}) is reached",
                    vhost, user, *most));
  }
  if (const auto most = hub.headcount.reached_limit(hub.catalog(), {user_connections, user})) {
    return connection_error(
        amqp::ReplyCode::not_allowed,
        fmt::format("connection refused for user '{}': user connection limit ({}) is reached", user,
                    *most));
  }
  return {};
}

}  // namespace

bool Handshake::greet(std::string_view header) {
  constexpr std::string_view header_of_0_9{"AMQP\x01\x01\x00\x09", 8};
  if (header != amqp::protocol_header && header != header_of_0_9) {
    output_.send_bytes(amqp::protocol_header);
    return false;
  }
  const amqp::Table properties = server_properties(cluster_name(hub_.catalog(), hub_.options));
  std::string mechanisms;
  for (const std::string& mechanism : hub_.options.mechanisms) {
    if (offers(mechanism)) mechanisms.append(mechanisms.empty() ? "" : " ").append(mechanism);
  }
  output_.send(
      0, amqp::ConnectionStart{
             .server_properties = properties, .mechanisms = {mechanisms}, .locales = {"en_US"}});
  step_ = Step::starting;
  return true;
}

template <class Method>
std::optional<Handshake::Refusal> Handshake::expect(std::string_view payload,
                                                    std::string_view state) {
  const amqp::MethodId id = amqp::read_method_id(payload);
  if (id != Method::id) {
    return Refusal{connection_error(amqp::ReplyCode::channel_error,
                                    fmt::format("unexpected method in connection state {}", state)),
                   id};
  }
  const std::optional<Method> method = amqp::read_method<Method>(payload);
  return method ? on(*method) : Refusal{undecodable_method(payload), id};
}

std::optional<Handshake::Refusal> Handshake::on_method(std::string_view payload) {
  if (step_ == Step::starting) return expect<amqp::ConnectionStartOk>(payload, "starting");
  if (step_ == Step::tuning) return expect<amqp::ConnectionTuneOk>(payload, "tuning");
  return expect<amqp::ConnectionOpen>(payload, "opening");
}

std::optional<Handshake::Refusal> Handshake::on(const amqp::ConnectionStartOk& method) {
  const amqp::TableView capabilities =
      method.client_properties.find_table("capabilities").value_or(amqp::TableView());
  client_.properties = amqp::Table(method.client_properties);
  client_.hears_login_failures = capabilities.find_bool("authentication_failure_close") == true;
  client_.hears_cancels = capabilities.find_bool("consumer_cancel_notify") == true;
  client_.hears_blocks = capabilities.find_bool("connection.blocked") == true;

  const std::string_view mechanism = method.mechanism;
  if (!offers(mechanism)) {
    const bool known = mechanism == "PLAIN" || mechanism == "AMQPLAIN" || mechanism == "EXTERNAL";
    return Refusal{connection_error(amqp::ReplyCode::command_invalid,
                                    fmt::format("{} authentication mechanism '{}'",
                                                known ? "invalid" : "unknown", mechanism)),
                   amqp::ConnectionStartOk::id};
  }
  if (const Status login = log_in(mechanism, method.response.text); !login) {
    return Refusal{
        .error =
            connection_error(amqp::ReplyCode::access_refused,
                             fmt::format("Login was refused using authentication mechanism {}. "
                                         "For details see the broker logfile.",
                                         mechanism)),
        .login_failure = fmt::format("{} login refused: {}", mechanism, login.error().message)};
  }
  const Options& options = hub_.options;
  output_.send(0, amqp::ConnectionTune{options.channels_max, options.frame_bytes_max,
                                       options.heartbeat_seconds});
  step_ = Step::tuning;
  return std::nullopt;
}

bool Handshake::offers(std::string_view mechanism) const {
  const std::vector<std::string>& allowed = hub_.options.mechanisms;
  return contains(allowed, mechanism) && (mechanism != "EXTERNAL" || client_.ends.tls);
}

Result<std::string_view> Handshake::authenticate(std::string_view mechanism,
                                                 std::string_view response) const {
  if (mechanism == "EXTERNAL") {
    // The response, in which a client may ask to be someone else, is ignored.
    const std::string_view name = client_.ends.tls->login_name;
    if (name.empty()) return Error{client_.ends.tls->login_problem};
    if (hub_.catalog().user(name) != nullptr) return name;
    return Error{fmt::format("user '{}' does not exist", name)};
  }
  const Result<Credentials> given =
      mechanism == "PLAIN" ? read_plain(response) : read_amqplain(response);
  if (!given) return given.error();
  if (definitions::authenticate(hub_.catalog(), given->user, given->password) == nullptr) {
    return Error{fmt::format("user '{:.255}' - invalid credentials", given->user)};
  }
  return given->user;
}

Status Handshake::log_in(std::string_view mechanism, std::string_view response) {
  const Result<std::string_view> user = authenticate(mechanism, response);
  WARREN_TRY(user);
  const std::vector<std::string>& local_users = hub_.options.loopback_users;
  if (!client_.ends.loopback && contains(local_users, *user)) {
    return Error{fmt::format("user '{}' can only connect via localhost", *user)};
  }
  client_.user = *user;
  client_.password = hub_.catalog().user(*user)->password;
  client_.mechanism = mechanism;
  return {};
}

std::optional<Handshake::Refusal> Handshake::on(const amqp::ConnectionTuneOk& method) {
  const Options& options = hub_.options;
  if (const Verdict verdict = check_tuning(method, options); !verdict) {
    return Refusal{verdict.error(), amqp::ConnectionTune::id};
  }
  const std::uint64_t largest_useful_frame_bytes = std::max<std::uint64_t>(
      options.message_bytes_max + amqp::frame_overhead_bytes, amqp::frame_bytes_min);
  output_.set_frame_bytes_max(method.frame_max != 0 ? method.frame_max
                                                    : largest_useful_frame_bytes);
  const std::uint16_t channels_max =
      method.channel_max != 0 ? method.channel_max : options.channels_max;
  if (channels_max != 0) client_.channels_max = channels_max;
  client_.heartbeat_seconds = method.heartbeat;
  step_ = Step::opening;
  return std::nullopt;
}

std::optional<Handshake::Refusal> Handshake::on(const amqp::ConnectionOpen& method) {
  const Verdict access =
      definitions::check_vhost_access(hub_.catalog(), client_.user, method.virtual_host);
  if (!access) return Refusal{access.error(), amqp::ConnectionOpen::id};
  client_.vhost = method.virtual_host;
  if (const Verdict room = check_room(hub_, client_.user, client_.vhost); !room) {
    return Refusal{room.error(), amqp::ConnectionOpen::id};
  }
  output_.send(0, amqp::ConnectionOpenOk{});
  step_ = Step::done;
  return std::nullopt;
}

}  // namespace warren::session
