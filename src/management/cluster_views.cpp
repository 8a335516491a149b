#include <algorithm>
#include <array>

#include "management/observing.h"
#include "management/stats.h"
#include "session/sessions.h"

namespace warren::management {
namespace {

using controller::Member;

// What admin::vitals_of says on each node.
struct ClusterVitals {
  std::map<NodeId, json::object> by_node;
  std::set<NodeId> silent_nodes;
};

// `then` runs on the shard.
void ask_vitals(const CallPointer& call, std::optional<NodeId> only,
                std::function<void(const ClusterVitals&)> then) {
  inquiries_of(*call).ask_nodes(
      oversight::AskVitals{}, only, survey_patience,
      [next = std::move(then)](const oversight::Replies& replies) {
        ClusterVitals vitals{.silent_nodes = replies.silent_nodes};
        replies.for_each<std::string>([&](NodeId node, const std::string& text) {
          auto parsed = admin::parse_json(text);
          if (parsed && parsed->is_object()) vitals.by_node[node] = std::move(parsed->get_object());
        });
        next(vitals);
      });
}

json::array exchange_type_rows() {
  using enum definitions::ExchangeType;
  json::array rows;
  for (const auto type : {direct, fanout, headers, topic, consistent_hash, delayed}) {
    rows.emplace_back(json::object{{"name", name_of(type)},
                                   {"description", std::string(name_of(type)) + " exchange"},
                                   {"enabled", true}});
  }
  return rows;
}

// The part that the asking shard knows by itself.
json::object overview_head(const Call& call) {
  const definitions::Catalog& catalog = call.catalog();
  std::size_t queues = 0;
  std::size_t exchanges = 0;
  for (const auto* vhost : catalog.vhosts()) {
    if (!call.user.sees(vhost->name)) continue;
    queues += catalog.count_queues(vhost->name);
    exchanges += catalog.exchanges(vhost->name).size();
  }
  const std::string warren = std::string("Warren ") + WARREN_VERSION;
  return {
      {"management_version", session::rabbitmq_version},
      {"rabbitmq_version", session::rabbitmq_version},
      {"product_name", "RabbitMQ"},
      {"product_version", session::rabbitmq_version},
      {"platform", warren},
      {"information", warren + ", which stands in for RabbitMQ"},
      {"erlang_version", "none"},
      {"erlang_full_version", "none"},
      {"cluster_name", session::cluster_name(catalog, call.host.settings().sessions)},
      {"rates_mode", "basic"},
      {"sample_retention_policies", json::object{{"global", json::array{600, 3600, 28800, 86400}},
                                                 {"basic", json::array{600, 3600}},
                                                 {"detailed", json::array()}}},
      {"exchange_types", exchange_type_rows()},
      {"disable_stats", call.flag("disable_stats")},
      {"enable_queue_totals", call.flag("enable_queue_totals")},
      {"is_op_policy_updating_enabled", true},
      {"object_totals", json::object{{"queues", queues}, {"exchanges", exchanges}}}};
}

void add_totals(json::object& overview, const Call& call, const Survey& said) {
  const auto totals = said.replies.sum<oversight::Totals>();
  json::object& objects = overview.at("object_totals").as_object();
  objects["connections"] = totals.clients.connections;
  objects["channels"] = totals.clients.channels;
  objects["consumers"] = totals.clients.consumers;
  if (call.flag("disable_stats")) return;

  oversight::Readings seen;
  if (call.user.is.monitoring) seen = totals.all;
  for (const auto& [name, readings] : totals.vhosts) seen += readings;
  overview["message_stats"] = message_stats(seen.traffic, said.windows.traffic);
  add_lengths(overview["queue_totals"].emplace_object(), seen.lengths, said.windows.lengths);
  add_octets(overview["data_totals"].emplace_object(), seen.octets, said.windows.octets);
  if (!call.user.is.monitoring) return;
  add_churn(overview["churn_rates"].emplace_object(), totals.churn, said.windows.traffic);
}

void finish_overview(const CallPointer& call, json::object head, const metering::Windows& windows,
                     const std::set<NodeId>& silent_so_far) {
  oversight::AskTotals question{.windows = windows};
  if (!call->user.is.monitoring) {
    question.vhosts.insert(call->user.permitted_vhosts.begin(), call->user.permitted_vhosts.end());
    question.clients.user = call->user.name;
  }
  survey(call, question, windows,
         [call, overview = std::move(head), silent = silent_so_far](const Survey& said) mutable {
           add_totals(overview, *call, said);
           silent.insert(said.replies.silent_nodes.begin(), said.replies.silent_nodes.end());
           overview["silent_nodes"] = admin::json_strings(said.names.of(silent));
           answer_object(*call, std::move(overview), said.names.of(silent));
         });
}

json::object node_row(const Member& member, const ClusterVitals& vitals, const Survey& said) {
  static constexpr std::array<std::string_view, 3> types = {"disc", "ram", "witness"};
  const auto found = vitals.by_node.find(member.id);
  json::object row = found != vitals.by_node.end() ? found->second : json::object();
  row["name"] = member.name;
  row["type"] = types.at(raw(member.type));
  row["running"] = member.presence == controller::Presence::up;
  row["being_drained"] = member.is_drained;
  const bool is_silent =
      vitals.silent_nodes.contains(member.id) || said.replies.silent_nodes.contains(member.id);
  row["silent"] = is_silent;
  if (found == vitals.by_node.end() || is_silent) return row;

  oversight::Totals totals;
  said.replies.for_each<oversight::Totals>([&](NodeId node, const oversight::Totals& part) {
    if (node == member.id) totals += part;
  });
  row["sockets_used"] = totals.clients.connections;
  row["exchange_types"] = exchange_type_rows();
  add_churn(row, totals.churn, said.windows.traffic);
  return row;
}

// In order of their names. With a {node} in the path, that one or none.
std::vector<Member> members_asked_for(const Call& call) {
  std::vector<Member> members = call.broker().view.members();
  if (const auto name = call.find("node")) {
    std::erase_if(members, [&](const Member& member) { return member.name != *name; });
  }
  std::sort(members.begin(), members.end(),
            [](const Member& left, const Member& right) { return left.name < right.name; });
  return members;
}

json::object failover_row(const oversight::Failover& event) {
  return {{"at", event.began_at},
          {"from_node", event.from_node},
          {"to_nodes", json::array(event.to_nodes.begin(), event.to_nodes.end())},
          {"cause", name_of(event.cause)},
          {"queues", event.queues},
          {"duration_ms", event.ended_at - event.began_at}};
}

void answer_list_or_row(Call& call, json::array rows, bool is_list,
                        const std::vector<std::string>& silent_nodes) {
  if (is_list) return answer_rows(call, std::move(rows), silent_nodes);
  answer_object(call, std::move(rows.at(0)), silent_nodes);
}

std::string text_at(const json::value& row, std::string_view field) {
  return std::string(row.at(field).as_string());
}

}  // namespace

void get_overview(const CallPointer& call) {
  const auto windows = windows_of(*call, /*is_list=*/false);
  if (!windows) return call->refuse(windows.error());
  if (!call->user.is.monitoring) return finish_overview(call, overview_head(*call), *windows, {});
  ask_vitals(call, std::nullopt, [call, asked = *windows](const ClusterVitals& vitals) {
    json::object head = overview_head(*call);
    head["node"] = call->host.settings().node.full;
    head["statistics_db_event_queue"] = 0;
    for (const char* const field : {"listeners", "contexts"}) {
      json::array& all = head[field].emplace_array();
      for (const auto& [node, own] : vitals.by_node) {
        const json::array& part = own.at(field).as_array();
        all.insert(all.end(), part.begin(), part.end());
      }
    }
    finish_overview(call, std::move(head), asked, vitals.silent_nodes);
  });
}

void get_nodes(const CallPointer& call) {
  const auto windows = windows_of(*call, /*is_list=*/false);
  if (!windows) return call->refuse(windows.error());
  ask_vitals(call, std::nullopt, [call, asked = *windows](const ClusterVitals& vitals) {
    const std::vector<Member> members = members_asked_for(*call);
    if (members.empty()) return call->refuse(not_found());
    survey(call, oversight::AskTotals{.windows = {asked.traffic}}, asked,
           [call, members, vitals](const Survey& said) {
             json::array rows;
             for (const Member& member : members) rows.emplace_back(node_row(member, vitals, said));
             answer_list_or_row(*call, std::move(rows), !call->find("node"), said.silent_nodes());
           });
  });
}

void get_node_memory(const CallPointer& call) {
  const std::vector<Member> members = members_asked_for(*call);
  if (members.empty()) return call->refuse(not_found());
  ask_vitals(call, members.front().id, [call](const ClusterVitals& vitals) {
    if (vitals.by_node.empty()) return call->answer_json(json::object{{"memory", "not_available"}});
    const json::object total{{"rss", vitals.by_node.begin()->second.at("mem_used")}};
    call->answer_json(
        json::object{{"memory", json::object{{"strategy", "rss"}, {"total", total}}}});
  });
}

// The node that has been up the longest has seen the most.
void get_failovers(const CallPointer& call) {
  inquiries_of(*call).ask_nodes(oversight::AskFailovers{}, std::nullopt, survey_patience,
                                [call](const oversight::Replies& replies) {
                                  std::uint64_t earliest = UINT64_MAX;
                                  std::deque<oversight::Failover> events;
                                  replies.for_each<oversight::FailoverReport>(
                                      [&](NodeId node, oversight::FailoverReport& report) {
                                        const Member* member = call->broker().view.member(node);
                                        if (member == nullptr || member->up_since >= earliest)
                                          return;
                                        earliest = member->up_since;
                                        events = std::move(report.recent);
                                      });
                                  json::array rows;
                                  for (const oversight::Failover& event : events)
                                    rows.emplace_back(failover_row(event));
                                  call->answer_list(std::move(rows));
                                });
}

void answer_with_exchanges(const CallPointer& call, json::array rows, bool is_list) {
  const auto windows = windows_of(*call, is_list);
  if (!windows) return call->refuse(windows.error());
  oversight::AskExchanges question{.window = windows->traffic};
  if (!call->flag("disable_stats")) {
    for (std::string& vhost : call->vhosts()) question.vhosts.insert(std::move(vhost));
  }
  if (!is_list) question.name = text_at(rows.at(0), "name");
  survey(call, question, *windows,
         [call, is_list, all = std::move(rows)](const Survey& said) mutable {
           using enum metering::Routing;
           const auto readings = said.replies.sum<oversight::ExchangeReadings>().exchanges;
           for (json::value& row : all) {
             const auto found = readings.find({text_at(row, "vhost"), text_at(row, "name")});
             if (found == readings.end()) continue;
             json::object& stats = row.as_object()["message_stats"].emplace_object();
             add_series(stats, "publish_in", found->second[publish_in], said.windows.traffic);
             add_series(stats, "publish_out", found->second[publish_out], said.windows.traffic);
           }
           answer_list_or_row(*call, std::move(all), is_list, said.silent_nodes());
         });
}

void answer_with_vhosts(const CallPointer& call, json::array rows, bool is_list) {
  const auto windows = windows_of(*call, is_list);
  if (!windows) return call->refuse(windows.error());
  oversight::AskTotals question{.windows = *windows};
  for (const json::value& row : rows) question.vhosts.insert(text_at(row, "name"));
  survey(call, question, *windows,
         [call, is_list, all = std::move(rows)](const Survey& said) mutable {
           auto totals = said.replies.sum<oversight::Totals>();
           for (json::value& value : all) {
             if (call->flag("disable_stats")) break;
             const oversight::Readings& own = totals.vhosts[text_at(value, "name")];
             json::object& row = value.as_object();
             add_lengths(row, own.lengths, said.windows.lengths);
             add_octets(row, own.octets, said.windows.octets);
             if (!own.traffic.empty())
               row["message_stats"] = message_stats(own.traffic, said.windows.traffic);
           }
           answer_list_or_row(*call, std::move(all), is_list, said.silent_nodes());
         });
}

}  // namespace warren::management
