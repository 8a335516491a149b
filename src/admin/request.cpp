#include "admin/request.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "admin/json.h"

namespace warren::admin {
namespace {

using Milliseconds = std::chrono::milliseconds;

// Throws if a field is missing or of another type.
Result<Request, Refusal> request_of(const json::value& fields) {
  const std::string_view name = fields.at("command").as_string();
  const Command* command = find_command(name);
  if (command == nullptr) {
    return Refusal{Failure::usage, fmt::format("the node's version has no command '{}'", name)};
  }
  Request request{.op = command->op, .node = std::string(fields.at("node").as_string())};
  for (const auto& argument : fields.at("arguments").as_object()) {
    request.arguments.emplace(argument.key(), argument.value().as_string());
  }
  for (const json::value& word : fields.at("rest").as_array()) {
    request.rest.emplace_back(word.as_string());
  }
  request.timeout = std::clamp(Milliseconds(fields.at("timeout_ms").as_int64()), 0ms,
                               std::chrono::duration_cast<Milliseconds>(timeout_max));
  for (const std::string& parameter : words_of(command->parameters)) {
    if (parameter.ends_with('?') || parameter.ends_with('*') || request.find(parameter)) continue;
    return Refusal{Failure::usage, fmt::format("{} needs <{}>", name, parameter)};
  }
  return request;
}

}  // namespace

std::optional<std::string> Request::find(std::string_view name) const {
  const auto found = arguments.find(name);
  if (found == arguments.end()) return std::nullopt;
  return found->second;
}

std::string Request::operator[](std::string_view name) const {
  if (auto given = find(name)) return *given;
  for (const Option& option : options()) {
    if (option.name == name) return std::string(option.otherwise);
  }
  return "";
}

Reply success(std::string_view message) {
  json::object result{{"status", "ok"}};
  if (!message.empty()) result["message"] = message;
  return json::serialize(result);
}

std::string encode_request(const Request& request) {
  json::object arguments;
  for (const auto& [name, value] : request.arguments) arguments[name] = value;
  return json::serialize(json::object{
      {"command", command_of(request.op).name},
      {"node", request.node},
      {"arguments", std::move(arguments)},
      {"rest", json_strings(request.rest)},
      {"timeout_ms", std::chrono::ceil<Milliseconds>(request.timeout).count()},
  });
}

Result<Request, Refusal> decode_request(std::string_view text) {
  const auto fields = parse_json(text);
  if (!fields) return Refusal{Failure::usage, "malformed request: " + fields.error().message};
  try {
    return request_of(*fields);
  } catch (const std::logic_error&) {
    return Refusal{Failure::usage, "malformed request: a field is missing or of the wrong type"};
  }
}

std::string encode_reply(const Reply& reply) {
  if (reply) return fmt::format(R"({{"result":{}}})", *reply);
  return json::serialize(json::object{{"failure", static_cast<int>(reply.error().failure)},
                                      {"message", reply.error().message},
                                      {"unreachable", reply.error().unreachable}});
}

void Call::answer(const Reply& reply) {
  if (const auto send = std::exchange(send_, nullptr)) send(encode_reply(reply));
}

void Call::expire() {
  if (!send_) return;
  if (partial_reply) return answer(partial_reply());
  answer(Refusal{Failure::timed_out,
                 fmt::format("{} did not finish in time, and may still take effect; cluster_status "
                             "shows whether the cluster is whole",
                             command_of(request.op).name)});
}

}  // namespace warren::admin
