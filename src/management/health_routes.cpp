#include <algorithm>

#include "admin/health.h"
#include "config/text.h"
#include "management/changes.h"
#include "management/handlers.h"
#include "runtime/tls_expiry.h"

namespace warren::management {
namespace {

void pass_check(Call& call, json::object details = {}) {
  details["status"] = "ok";
  call.answer_json(std::move(details));
}

void fail_check(Call& call, std::string_view reason, json::object details = {}) {
  details["status"] = "failed";
  details["reason"] = reason;
  call.answer_json(std::move(details), 503);
}

void check_for_alarms(const CallPointer& call, bool only_own) {
  call->host.report([call, only_own](const admin::NodeReport& report) {
    const json::array alarms = admin::alarms_of(call->host.settings(), report, only_own);
    if (alarms.empty()) return pass_check(*call);
    fail_check(*call,
               only_own ? "There are alarms in effect on the node"
                        : "There are alarms in effect in the cluster",
               {{"alarms", alarms}});
  });
}

void check_listener(const CallPointer& call, const std::string& key, const json::value& wanted) {
  call->host.report([=](const admin::NodeReport& report) {
    json::array found;
    for (const json::value& listener : admin::listeners_of(call->host.settings(), report)) {
      if (listener.at(key) == wanted) return pass_check(*call, {{key, wanted}});
      found.push_back(listener.at(key));
    }
    fail_check(*call, "No active listener", {{"missing", wanted}, {key + "s", found}});
  });
}

void check_by_command(const CallPointer& call, admin::Op op) {
  run_command(call, {.op = op}, [call](const CommandResult& result) {
    if (result) return pass_check(*call);
    // The message names queues of every vhost.
    fail_check(*call, call->user.is.administrator
                          ? result.error().message
                          : "some queues need this node; an administrator is told which");
  });
}

Result<std::uint64_t> days_in_path(const Call& call) {
  constexpr std::pair<std::string_view, std::uint64_t> units[] = {
      {"days", 1}, {"weeks", 7}, {"months", 30}, {"years", 365}};
  const auto count = config::parse_number(call["within"], 0, 100'000);
  WARREN_TRY(count);
  for (const auto& [unit, days] : units) {
    if (unit == call["unit"]) return *count * days;
  }
  return Error{"the unit must be days, weeks, months or years"};
}

const runtime::TlsOptions* tls_of(const config::Settings& settings, const json::value& protocol) {
  if (protocol == "amqp/ssl") return &settings.tls;
  if (protocol == "https") return &settings.web.management.tls;
  return protocol == "https/prometheus" ? &settings.web.prometheus.tls : nullptr;
}

// Reads files, so it is not for the shard.
void check_expiry(Call& call, const json::array& listeners, std::uint64_t days) {
  json::array expiring;
  for (const json::value& listener : listeners) {
    const runtime::TlsOptions* tls = tls_of(call.host.settings(), listener.at("protocol"));
    if (tls == nullptr) continue;
    json::object row = listener.get_object();
    for (const auto& [key, path] : {std::pair("certfile", tls->certificate_file),
                                    std::pair("cacertfile", tls->authorities_file)}) {
      if (!path.empty() && !runtime::certificates_outlast(path, days)) row[key] = path;
    }
    if (row != listener.get_object()) expiring.emplace_back(std::move(row));
  }
  if (expiring.empty()) return pass_check(call);
  fail_check(call, "Certificates expiring", {{"expired", expiring}});
}

}  // namespace

void check_alarms(const CallPointer& call) {
  check_for_alarms(call, false);
}

void check_local_alarms(const CallPointer& call) {
  check_for_alarms(call, true);
}

void check_certificates(const CallPointer& call) {
  const auto days = days_in_path(*call);
  if (!days) return call->refuse(bad_request(days.error().message));
  call->host.report([call, within = *days](const admin::NodeReport& report) {
    call->host.off_shard([=, listeners = admin::listeners_of(call->host.settings(), report)] {
      check_expiry(*call, listeners, within);
    });
  });
}

void check_port(const CallPointer& call) {
  const auto port = config::parse_port((*call)["port"]);
  if (!port) return call->refuse(bad_request(port.error().message));
  check_listener(call, "port", *port);
}

void check_protocol(const CallPointer& call) {
  check_listener(call, "protocol", json::string(admin::protocol_named((*call)["protocol"])));
}

// No request gets this far unless the node serves, and then all its virtual hosts do.
void check_serving(const CallPointer& call) {
  pass_check(*call);
}

void check_node(const CallPointer& call) {
  const replication::ClusterView& view = call->broker().view;
  const controller::Member* member = view.member_named((*call)["node"]);
  if (member == nullptr) return call->refuse(not_found());
  return view.is_up(member->id) ? pass_check(*call) : fail_check(*call, "nodedown");
}

void check_mirror_sync_critical(const CallPointer& call) {
  check_by_command(call, admin::Op::check_mirror_sync_critical);
}

void check_quorum_critical(const CallPointer& call) {
  check_by_command(call, admin::Op::check_quorum_critical);
}

}  // namespace warren::management
