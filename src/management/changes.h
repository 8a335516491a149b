#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "admin/request.h"
#include "amqp/error.h"
#include "definitions/request.h"
#include "management/call.h"

// What the handlers that change something share. All of it belongs to the first shard.
namespace warren::management {

inline constexpr std::uint16_t created = 201;
inline constexpr std::uint16_t no_content = 204;

inline std::uint16_t put_status(bool existed) {
  return existed ? no_content : created;
}

Problem problem_of(const amqp::Error& error);
Problem problem_of(const admin::Refusal& refusal);

// The exchange that a part of the path names: the nameless one is written amq.default.
std::string exchange_named(const Call& call, std::string_view part);

// Reads the body as an entry of one of a definitions file's lists. `fields` replace the body's.
Checked<definitions::Request> change_in(const Call& call, std::string_view list,
                                        const json::object& fields);

// These go on once the change has taken effect everywhere, and otherwise refuse the call.
void submit(const CallPointer& call, Checked<definitions::Request> change,
            std::function<void()> then);
void submit(const CallPointer& call, Checked<definitions::Request> change,
            std::uint16_t status = no_content);

// Carries out one of the command line's operations.
using CommandResult = Result<json::value, admin::Refusal>;
void run_command(const CallPointer& call, admin::Request command,
                 std::function<void(const CommandResult&)> done);
void run_command(const CallPointer& call, admin::Request command);  // Answers with no content.

}  // namespace warren::management
