#include "cli/ctl.h"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>
#include <thread>

#include "admin/client.h"
#include "base/printable.h"
#include "cli/help.h"
#include "cli/procedures.h"
#include "cli/render.h"
#include "server/offline.h"

namespace warren::cli {
namespace {

using admin::Op;
using Outcome = Result<void, admin::Refusal>;

constexpr Duration startup_timeout = 300s;
// How long a process that was just started may take to open its peer port.
constexpr Duration boot_patience = 10s;
constexpr Duration count_timeout = 10s;
constexpr Duration retry_pause = 10ms;

Outcome read_password(admin::Request& request) {
  if (!admin::lists(admin::command_of(request.op).parameters, "password?")) return {};
  if (request.find("password")) return {};
  std::string password;
  if (::isatty(STDIN_FILENO) == 0) {
    std::getline(std::cin, password);
  } else if (const char* typed = ::getpass("Password: ")) {
    password = typed;
  }
  if (password.ends_with('\r')) password.pop_back();
  if (password.empty()) {
    return admin::Refusal{admin::Failure::bad_data,
                          "give the password as an argument or on standard input"};
  }
  request.arguments["password"] = password;
  return {};
}

class Conversation {
 public:
  Conversation(config::Environment environment, config::NodeName node)
      : environment_(std::move(environment)), node_(std::move(node)) {}

  admin::Answer run(admin::Request request, bool timeout_given) const {
    if (!timeout_given && (request.op == Op::await_startup || request.op == Op::start_app)) {
      request.timeout = startup_timeout;
    }
    if (!timeout_given && request.op == Op::list_queues) request.timeout = count_timeout;
    if (request.op == Op::await_startup) {
      const auto left = await_reachable(true, timeout_given ? request.timeout : boot_patience);
      if (timeout_given) request.timeout = left;
    }
    admin::Answer answer = admin::ask(environment_, node_, request);
    if (!answer && answer.error().unreachable) {
      if (const auto reply = server::carry_out_offline(environment_, request)) {
        WARREN_TRY(*reply);
        return *admin::parse_json(**reply);
      }
    }
    if (answer && (request.op == Op::stop || request.op == Op::shutdown)) {
      await_reachable(false, request.timeout);
    }
    return answer;
  }

 private:
  // Returns how much of `patience` is left.
  Duration await_reachable(bool wanted, Duration patience) const {
    const Instant deadline = std::chrono::steady_clock::now() + patience;
    for (Duration left = patience; left > 0s; left = deadline - std::chrono::steady_clock::now()) {
      const admin::Answer answer = admin::ask(environment_, node_, {.timeout = left});
      if (wanted ? answer || !answer.error().unreachable : !answer) return left;
      std::this_thread::sleep_for(retry_pause);
    }
    return 0s;
  }

  config::Environment environment_;
  config::NodeName node_;
};

Outcome check_queues_answered(const admin::json::value& rows) {
  std::size_t silent = 0;
  for (const admin::json::value& row : rows.as_array()) {
    if (row.at("state") == "unresponsive") ++silent;
  }
  if (silent == 0) return {};
  return admin::Refusal{
      admin::Failure::timed_out,
      fmt::format("{} queues did not answer in time, and show no counts", silent)};
}

Outcome run_command(Invocation invocation) {
  auto environment = config::Environment::load();
  if (!environment) return admin::Refusal{admin::Failure::bad_config, environment.error().message};
  if (invocation.long_names) environment->variables["RABBITMQ_USE_LONGNAME"] = "true";
  if (invocation.cookie) environment->variables["RABBITMQ_ERLANG_COOKIE"] = *invocation.cookie;

  admin::Request& request = invocation.request;
  const auto node = request.node.empty() ? config::own_node_name(*environment)
                                         : config::parse_node_name(request.node, *environment);
  if (!node) return admin::Refusal{admin::Failure::bad_data, node.error().message};
  request.node = node->full;
  WARREN_TRY(read_password(request));

  if (request.op == Op::export_definitions && request["file"] == "-") {
    invocation.style = {.format = Format::json, .remarks = false};
  }
  if (invocation.style.remarks) std::cout << render_banner(request) << std::flush;
  std::optional<admin::Answer> procedure = run_procedure(*environment, *node, invocation);
  const admin::Answer answer =
      procedure
          ? std::move(*procedure)
          : Conversation(std::move(*environment), *node).run(request, invocation.timeout_given);
  if (!answer) return answer.error();
  if (!(std::cout << render_result(request, *answer, invocation.style) << std::flush)) {
    return admin::Refusal{admin::Failure::conflict, "cannot write to standard output"};
  }
  return request.op == Op::list_queues ? check_queues_answered(*answer) : Outcome{};
}

int complain(const admin::Refusal& refusal) {
  const config::Environment environment = config::Environment::of_process();
  const bool has_colour = ::isatty(STDERR_FILENO) != 0 && !environment.find("NO_COLOR") &&
                          environment.find("TERM").value_or("dumb") != "dumb";
  fmt::print(stderr, "{} {}\n",
             has_colour ? "\x1b[1;31mError:\x1b[0m" : "Error:", printable(refusal.message));
  return static_cast<int>(refusal.failure);
}

}  // namespace

int run_ctl(std::string_view program, const std::vector<std::string>& words) {
  auto invocation = parse_invocation(words);
  if (!invocation) {
    const int code = complain(invocation.error());
    fmt::print(stderr, "For the commands and their arguments: {} help [<command>]\n", program);
    return code;
  }
  if (invocation->wish == Invocation::Wish::version) {
    fmt::print("{}\n", WARREN_VERSION);
  } else if (invocation->wish == Invocation::Wish::help) {
    const admin::Command* command = invocation->command;
    fmt::print("{}", command != nullptr ? command_help(program, *command) : general_help(program));
  } else if (const Outcome outcome = run_command(std::move(*invocation)); !outcome) {
    return complain(outcome.error());
  }
  return EXIT_SUCCESS;
}

}  // namespace warren::cli
