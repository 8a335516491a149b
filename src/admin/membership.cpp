#include "admin/membership.h"

#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>

#include "admin/client.h"
#include "base/codec.h"
#include "config/text.h"
#include "runtime/entropy.h"

namespace warren::admin {
namespace {

json::object state_of_node(const config::Settings& settings, const NodeReport& report) {
  static constexpr const char* phases[] = {"stopped", "starting", "serving", "paused"};
  return {
      {"node", settings.node.full},
      {"state", phases[static_cast<std::size_t>(report.phase)]},
      {"explanation", report.explanation},
      {"waiting_for", json_strings(report.cluster.waiting_for)},
  };
}

json::object listener_of(const runtime::ListenAddress& address, std::string_view protocol) {
  return {{"interface", address.host.empty() ? "[::]" : address.host},
          {"port", address.port},
          {"protocol", protocol}};
}

template <class Predicate>
json::array names_of_members(const controller::ClusterStatus& cluster, Predicate wanted) {
  std::vector<std::string> names;
  for (const controller::Member& member : cluster.members) {
    if (wanted(member)) names.push_back(member.name);
  }
  std::sort(names.begin(), names.end());
  return json_strings(names);
}

std::optional<controller::Invitation> invitation_of(const json::value& result) {
  if (!result.is_string()) return std::nullopt;
  try {
    return decoded<controller::Invitation>(
        boost::algorithm::unhex(std::string(result.get_string())));
  } catch (const boost::algorithm::hex_decode_error&) {
    return std::nullopt;
  }
}

}  // namespace

Reply status_reply(const config::Settings& settings, const NodeReport& report) {
  json::array listeners;
  listeners.push_back(listener_of(settings.peer_listener, "clustering"));
  if (report.phase == Phase::serving) {
    for (const auto& [name, address] : settings.amqp_listeners) {
      listeners.push_back(listener_of(address, "amqp"));
    }
  }
  json::array log_files;
  if (!settings.log_file.value_or("").empty()) log_files.emplace_back(*settings.log_file);

  json::object status = state_of_node(settings, report);
  status["product_name"] = "Warren";
  status["product_version"] = WARREN_VERSION;
  status["pid"] = ::getpid();
  status["uptime"] = report.uptime / 1s;
  status["shards"] = settings.shard_count;
  status["data_directory"] = settings.data_folder;
  status["config_files"] = json_strings(settings.config_files);
  status["log_files"] = std::move(log_files);
  status["listeners"] = std::move(listeners);
  return json::serialize(status);
}

Reply cluster_status_reply(const config::Settings& settings, const NodeReport& report) {
  using controller::Member;
  using controller::NodeType;
  const controller::ClusterStatus& cluster = report.cluster;
  const auto of_type = [&](NodeType type) {
    return names_of_members(cluster, [&](const Member& member) { return member.type == type; });
  };
  const std::string& name = settings.sessions.cluster_name;

  json::object status = state_of_node(settings, report);
  status["cluster_name"] = name.empty() ? settings.node.full : name;
  status["disk_nodes"] = of_type(NodeType::disc);
  status["ram_nodes"] = of_type(NodeType::ram);
  status["running_nodes"] = names_of_members(cluster, [&](const Member& member) {
    return cluster.has_majority && member.presence == controller::Presence::up;
  });
  status["voters"] = names_of_members(cluster, [&](const Member& member) {
    return std::count(cluster.voters.begin(), cluster.voters.end(), member.id) > 0;
  });
  status["leader"] = nullptr;
  for (const Member& member : cluster.members) {
    if (member.id == cluster.leader) status["leader"] = member.name;
  }
  // RabbitMQ lists here the halves of a cluster that went on apart. Warren's minority pauses.
  status["partitions"] = json::object();
  return json::serialize(status);
}

Result<controller::Invitation, Refusal> ask_to_join(const config::Environment& environment,
                                                    const config::Settings& settings,
                                                    const config::NodeName& member) {
  const Answer answer = ask(environment, member,
                            {.op = Op::admit_node,
                             .arguments = {{"name", settings.node.full},
                                           {"host", settings.node.host},
                                           {"port", std::to_string(settings.peer_listener.port)}},
                             .timeout = 15s});
  if (!answer) return answer.error();
  if (auto invitation = invitation_of(*answer)) return std::move(*invitation);
  return Refusal{Failure::unavailable, member.full + " sent a malformed invitation"};
}

void admit(controller::Controller& controller, const std::shared_ptr<Call>& call) {
  const Request& request = call->request;
  const auto port = config::parse_port(request["port"]);
  if (!port) return call->answer(Refusal{Failure::bad_data, port.error().message});
  const NodeId id{runtime::secure_random_number() | 1};
  controller.admit(request["name"], request["host"], *port, controller::NodeType::disc, id,
                   [call](const Result<controller::Invitation>& invitation) {
                     if (!invitation) {
                       return call->answer(Refusal{.message = invitation.error().message});
                     }
                     call->answer('"' + boost::algorithm::hex(encoded(*invitation)) + '"');
                   });
}

}  // namespace warren::admin
