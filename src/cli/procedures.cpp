#include "cli/procedures.h"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <iostream>
#include <thread>

#include "admin/import.h"
#include "admin/passwords.h"
#include "cli/plugins.h"
#include "config/files.h"
#include "config/text.h"
#include "definitions/password.h"
#include "runtime/sockets.h"
#include "session/options.h"

namespace warren::cli {
namespace {

using admin::Answer;
using admin::Failure;
using admin::Op;
using admin::Refusal;

constexpr Duration polling_pause = 100ms;
constexpr Duration stall_patience = 20s;
constexpr int connect_patience_ms = 5000;

Instant steady_now() {
  return std::chrono::steady_clock::now();
}

Answer finished(std::string_view message = "") {
  return *admin::parse_json(*admin::success(message));
}

Answer value_answer(std::string_view text) {
  return admin::json::value(admin::json::object{{"value", text}});
}

bool takes_connections(const std::string& host, std::uint16_t port) {
  const auto addresses = runtime::resolve(host, port);
  if (!addresses) return false;
  return std::any_of(addresses->begin(), addresses->end(), [](const auto& address) {
    const auto socket = runtime::begin_connect(address);
    pollfd watched{socket ? socket->get() : -1, POLLOUT, 0};
    return socket && ::poll(&watched, 1, connect_patience_ms) == 1 &&
           runtime::pending_error(watched.fd) == 0;
  });
}

class Procedure {
 public:
  Procedure(const config::Environment& environment, const config::NodeName& node,
            const Invocation& invocation)
      : environment_(environment),
        node_(node),
        invocation_(invocation),
        request_(invocation.request) {}

  Answer export_definitions() const {
    Answer definitions = ask(request_);
    if (!definitions) return definitions;
    if (request_["file"] == "-") return definitions;
    const Status written =
        config::replace_file(request_["file"], admin::json::serialize(*definitions) + '\n', 0600);
    return written ? finished() : Refusal{Failure::bad_data, written.error().message};
  }

  Answer import_definitions() const {
    auto text =
        config::read_file(request_.find("file").value_or("-"), admin::definitions_bytes_max);
    if (!text) return Refusal{Failure::bad_data, text.error().message};
    admin::Request request = request_;
    request.arguments["definitions"] = std::move(*text);
    return ask(std::move(request));
  }

  Answer drain() const {
    WARREN_TRY(ask(request_));
    return follow({.op = Op::drain_progress}, "primaries left to move");
  }

  // Repeats the request until its work is done, for as long as that gets on.
  Answer follow(admin::Request request, std::string_view what_remains) const {
    const Instant deadline = invocation_.timeout_given ? steady_now() + request_.timeout : never;
    Instant stalled_at = steady_now() + stall_patience;
    Instant report_at{};
    std::optional<std::uint64_t> before;
    for (;; std::this_thread::sleep_for(polling_pause)) {
      Answer answer = ask(request);
      if (!answer) return answer;
      admin::json::object& progress = answer->as_object();
      if (progress["done"] == true) return progress.contains("rows") ? progress["rows"] : *answer;

      const auto remains = progress["remains"].to_number<std::uint64_t>();
      const std::string news = fmt::format("{} {}", remains, what_remains);
      if (remains < std::exchange(before, remains).value_or(0)) {
        stalled_at = steady_now() + stall_patience;
        // It has begun, so asking again could only undo a cancel_sync_queue.
        if (const auto* epoch = progress["epoch"].if_string()) request.arguments["epoch"] = *epoch;
      }
      if (steady_now() >= deadline) return Refusal{Failure::timed_out, "timed out with " + news};
      if (steady_now() >= stalled_at) return Refusal{Failure::timed_out, "stalled with " + news};
      if (invocation_.style.remarks && remains > 0 && steady_now() >= report_at) {
        std::cout << news << '\n' << std::flush;
        report_at = steady_now() + 1s;
      }
    }
  }

  Answer await_online_nodes() const {
    const auto wanted = config::parse_number(request_["count"], 1, 255);
    if (!wanted) return Refusal{Failure::usage, wanted.error().message};
    for (const Instant deadline = deadline_or(300s);; std::this_thread::sleep_for(polling_pause)) {
      const Answer status = ask({.op = Op::cluster_status});
      if (!status) return status.error();
      const std::size_t running = status->at("running_nodes").as_array().size();
      if (running >= *wanted) return finished();
      if (steady_now() < deadline) continue;
      return Refusal{Failure::timed_out, fmt::format("only {} nodes are running", running)};
    }
  }

  // Nodes write no pid file, so `wait` does not need the one that it is given.
  Answer wait() const {
    const auto pid = config::parse_number(request_.find("pid").value_or("1"), 1, INT32_MAX);
    if (!pid) return Refusal{Failure::usage, "--pid: " + pid.error().message};
    for (const Instant deadline = deadline_or(10s);; std::this_thread::sleep_for(polling_pause)) {
      if (::kill(static_cast<pid_t>(*pid), 0) != 0 && errno == ESRCH) {
        return Refusal{Failure::unavailable, fmt::format("process {} is not running", *pid)};
      }
      Answer running = ask({.op = Op::check_running});
      if (running || running.error().failure != Failure::unavailable) return running;
      if (steady_now() >= deadline) return Refusal{Failure::timed_out, running.error().message};
    }
  }

  Answer check_port_connectivity() const {
    const Answer answer = ask(request_);
    if (!answer) return answer.error();
    std::vector<std::string> ports;
    for (const admin::json::value& listener : answer->at("listeners").as_array()) {
      const auto port = listener.at("port").to_number<std::uint16_t>();
      ports.push_back(std::to_string(port));
      if (listener.at("protocol") == "clustering") continue;  // It has just answered.
      const std::string bound(listener.at("interface").as_string());
      const std::string host = request_.find("address").value_or(
          admin::lists("[::] :: 0.0.0.0", bound) ? node_.host : bound);
      if (takes_connections(host, port)) continue;
      return Refusal{Failure::unavailable,
                     fmt::format("cannot connect to port {} of {}", port, host)};
    }
    return finished(fmt::format("Successfully connected to ports {} on node {}.",
                                config::joined(ports, ", "), node_.full));
  }

 private:
  Answer ask(admin::Request request) const {
    request.timeout = request_.timeout;
    return admin::ask(environment_, node_, std::move(request));
  }

  Instant deadline_or(Duration otherwise) const {
    return steady_now() + (invocation_.timeout_given ? request_.timeout : otherwise);
  }

  const config::Environment& environment_;
  const config::NodeName& node_;
  const Invocation& invocation_;
  const admin::Request& request_;
};

}  // namespace

std::optional<Answer> run_procedure(const config::Environment& environment,
                                    const config::NodeName& node, const Invocation& invocation) {
  const admin::Request& request = invocation.request;
  if (request["format"] != "json") {
    return Refusal{Failure::usage, "--format must be json: Warren has no Erlang terms"};
  }
  const Procedure procedure(environment, node, invocation);
  switch (request.op) {
    case Op::export_definitions:
      return procedure.export_definitions();
    case Op::import_definitions:
      return procedure.import_definitions();
    case Op::sync_queue:
      return procedure.follow(request, "messages left to copy");
    case Op::rebalance:
      return procedure.follow(request, "primaries left to move");
    case Op::drain:
      return procedure.drain();
    case Op::await_online_nodes:
      return procedure.await_online_nodes();
    case Op::wait:
      return procedure.wait();
    case Op::check_port_connectivity:
      return procedure.check_port_connectivity();
    case Op::version:
      return value_answer(session::rabbitmq_version);
    case Op::hash_password:
      return value_answer(to_base64(admin::hash_new_password(request["password"])));
    case Op::enable_plugins:
    case Op::disable_plugins:
    case Op::list_plugins:
    case Op::is_plugin_enabled:
      return manage_plugins(environment, node, request);
    default:
      return std::nullopt;
  }
}

}  // namespace warren::cli
