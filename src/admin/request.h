#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admin/commands.h"
#include "base/result.h"
#include "base/time.h"

// What travels between the command line and a node, as JSON.
namespace warren::admin {

// The values are the command line's exit codes, which are RabbitMQ's.
enum class Failure : std::uint8_t {
  usage = 64,
  bad_data = 65,
  no_user = 67,
  unavailable = 69,
  conflict = 70,
  timed_out = 75,
  bad_config = 78,
};

struct Refusal {
  Failure failure = Failure::unavailable;
  std::string message;
  bool unreachable = false;  // No node of that name was there to ask.
};

inline constexpr Duration timeout_max = 365 * 24h;

struct Request {
  Op op = Op::ping;
  std::string node;                                           // Whom it is meant for.
  std::map<std::string, std::string, std::less<>> arguments;  // Parameters and options.
  std::vector<std::string> rest;                              // The parameter that takes many.
  Duration timeout = 60s;

  std::optional<std::string> find(std::string_view name) const;
  // Falls back on the option's default, and then on nothing.
  std::string operator[](std::string_view name) const;
};

// The result as JSON text: rows for a listing, or else an object, whose "message" is for people.
using Reply = Result<std::string, Refusal>;
Reply success(std::string_view message = "");

std::string encode_request(const Request& request);
// The result has each parameter that its command requires.
Result<Request, Refusal> decode_request(std::string_view text);
std::string encode_reply(const Reply& reply);

// A request that a node has yet to answer. One thread uses it at a time.
class Call {
 public:
  Call(Request asked, std::function<void(std::string)> send)
      : request(std::move(asked)), send_(std::move(send)) {}

  // Only the first answer is sent.
  void answer(const Reply& reply);
  // Its time is up.
  void expire();

  const Request request;
  std::function<Reply()> partial_reply;  // For `expire`, if something is better than nothing.

 private:
  std::function<void(std::string)> send_;
};

}  // namespace warren::admin
