#include "admin/membership.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "admin/health.h"
#include "admin/json.h"
#include "admin/peers.h"
#include "base/contains.h"
#include "config/text.h"

namespace warren::admin {
namespace {

json::object state_of_node(const config::Settings& settings, const NodeReport& report) {
  static constexpr const char* phases[] = {"stopped", "starting", "serving", "paused",
                                           "witnessing"};
  return {
      {"node", settings.node.full},
      {"state", phases[static_cast<std::size_t>(report.phase)]},
      {"explanation", report.explanation},
      {"waiting_for", json_strings(report.cluster.waiting_for)},
  };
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

json::array queues_at_risk(const std::vector<QueueAtRisk>& queues) {
  json::array rows;
  for (const QueueAtRisk& queue : queues) {
    rows.push_back(json::object{{"vhost", queue.vhost},
                                {"name", queue.name},
                                {"in_sync_copies", queue.in_sync_copies},
                                {"wanted_copies", queue.wanted_copies}});
  }
  return rows;
}

void add_risks(json::object& status, const StopRisks& risks) {
  status["safe_to_stop"] = risks.would_stop.empty() && !risks.is_last_disc_node;
  status["is_last_disc_node"] = risks.is_last_disc_node;
  status["queues_that_would_stop"] = queues_at_risk(risks.would_stop);
  status["queues_short_of_copies"] = queues_at_risk(risks.short_of_copies);
}

// Empty if one of them is up.
std::vector<std::string> absent_holders(const controller::ClusterStatus& cluster) {
  const std::vector<NodeId>& holders = cluster.definition_holders;
  std::vector<std::string> names;
  for (const controller::Member& member : cluster.members) {
    if (!contains(holders, member.id)) continue;
    if (member.presence == controller::Presence::up) return {};
    names.push_back(member.name);
  }
  return names;
}

}  // namespace

std::string explain(const std::string& node, Phase phase,
                    const controller::ClusterStatus& cluster) {
  if (cluster.has_majority && (phase == Phase::serving || phase == Phase::witnessing)) return "";
  const auto own = find_member(cluster.members, node);
  const controller::NodeType type = own ? own->type : controller::NodeType::disc;
  const std::string way_out =
      fmt::format("If that cannot be, `rabbitmqctl force_boot` on {} takes over without them",
                  type == controller::NodeType::disc ? "this node" : "a disc node");
  if (!cluster.has_majority) {
    if (cluster.waiting_for.empty()) return "it is waiting for the cluster to elect a leader";
    const bool needs_disc = type == controller::NodeType::ram && phase == Phase::starting;
    return fmt::format("it is waiting for {}; it serves once most voters{} are up and in reach. {}",
                       config::joined(cluster.waiting_for, ", "),
                       needs_disc ? ", and a disc node," : "", way_out);
  }
  const std::vector<std::string> holders = absent_holders(cluster);
  if (holders.empty() || type == controller::NodeType::witness) {
    return "it is catching up with the cluster";
  }
  return fmt::format("it is waiting for a disc node with the latest definitions: start {}. {}",
                     config::joined(holders, " or "), way_out);
}

Reply status_reply(const config::Settings& settings, const NodeReport& report) {
  json::array log_files;
  if (!settings.logs.path.value_or("").empty()) log_files.emplace_back(*settings.logs.path);

  json::object status = state_of_node(settings, report);
  const auto own = find_member(report.cluster.members, settings.node.full);
  status["node_id"] = own ? std::to_string(raw(own->id)) : "";
  status["product_name"] = "Warren";
  status["product_version"] = WARREN_VERSION;
  status["pid"] = ::getpid();
  status["uptime"] = report.uptime / 1s;
  status["shards"] = settings.shard_count;
  status["data_directory"] = settings.data_folder;
  status["config_files"] = json_strings(settings.config_files);
  status["log_files"] = std::move(log_files);
  status["listeners"] = listeners_of(settings, report);
  status["alarms"] = alarms_of(settings, report, true);
  status["is_under_maintenance"] = report.overview.is_drained;
  status["rabbitmq_version"] = session::rabbitmq_version;
  add_resources(status, report.resources);
  return json::serialize(status);
}

Reply cluster_status_reply(const config::Settings& settings, const NodeReport& report) {
  using controller::Member;
  using controller::NodeType;
  const controller::ClusterStatus& cluster = report.cluster;
  const auto of_type = [&](NodeType type) {
    return names_of_members(cluster, [&](const Member& member) { return member.type == type; });
  };
  const std::string& chosen = report.overview.cluster_name;
  const std::string& name = chosen.empty() ? settings.sessions.cluster_name : chosen;

  json::object status = state_of_node(settings, report);
  status["cluster_name"] = name.empty() ? settings.node.full : name;
  status["disk_nodes"] = of_type(NodeType::disc);
  status["ram_nodes"] = of_type(NodeType::ram);
  status["witness_nodes"] = of_type(NodeType::witness);
  status["running_nodes"] = names_of_members(cluster, [&](const Member& member) {
    return cluster.has_majority && member.presence == controller::Presence::up;
  });
  status["voters"] = names_of_members(
      cluster, [&](const Member& member) { return contains(cluster.voters, member.id); });
  status["drained_nodes"] =
      names_of_members(cluster, [](const Member& member) { return member.is_drained; });
  status["alarms"] = alarms_of(settings, report, false);
  status["leader"] = nullptr;
  for (const Member& member : cluster.members) {
    if (member.id == cluster.leader) status["leader"] = member.name;
  }
  // RabbitMQ lists here the halves of a cluster that went on apart. Warren's minority pauses.
  status["partitions"] = json::object();
  status["set_aside"] = json_strings(report.set_aside);
  if (report.risks) add_risks(status, *report.risks);
  return json::serialize(status);
}

}  // namespace warren::admin
