#include "admin/peers.h"

#include <fmt/core.h>

#include <boost/algorithm/hex.hpp>
#include <future>

#include "admin/client.h"
#include "base/codec.h"
#include "config/text.h"
#include "runtime/entropy.h"

namespace warren::admin {
namespace {

using controller::Member;
using controller::NodeType;
using Settle = std::function<void(std::optional<NodeId>)>;

// Longer than the controller takes to give up, so that its reason arrives.
constexpr Duration membership_timeout = 15s;
// `ask` adds its grace to this.
constexpr Duration question_timeout = 1s;

std::string text_of_id(NodeId id) {
  return std::to_string(raw(id));
}

std::vector<config::NodeName> names_of(const Members& members) {
  std::vector<config::NodeName> nodes;
  for (const Member& member : members) nodes.push_back({member.name, member.host, member.port});
  return nodes;
}

std::vector<Answer> ask_all(const config::Environment& environment,
                            const std::vector<config::NodeName>& nodes, Op op) {
  std::vector<std::future<Answer>> futures;
  futures.reserve(nodes.size());
  for (const config::NodeName& node : nodes) {
    futures.push_back(std::async(std::launch::async, [&environment, &node, op] {
      return ask(environment, node, {.op = op, .timeout = question_timeout});
    }));
  }
  std::vector<Answer> answers;
  answers.reserve(nodes.size());
  for (std::future<Answer>& future : futures) answers.push_back(future.get());
  return answers;
}

json::value answered(const Answer& answer, std::string_view field) {
  const json::object* fields = answer ? answer->if_object() : nullptr;
  return fields != nullptr && fields->contains(field) ? fields->at(field) : json::value();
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

Refusal conflict_of(const Error& error) {
  return {Failure::conflict, error.message};
}

Consent begin_admission(controller::Controller& controller, const std::shared_ptr<Call>& call) {
  const Request& request = call->request;
  const auto port = config::parse_port(request["port"]);
  if (!port) return Refusal{Failure::bad_data, port.error().message};
  const auto type = parse_node_type(request["type"]);
  WARREN_TRY(type);
  const NodeId id{runtime::secure_random_number() | 1};
  controller.admit(request["name"], request["host"], *port, *type, id,
                   [call](const Result<controller::Invitation>& invitation) {
                     if (!invitation) return call->answer(conflict_of(invitation.error()));
                     call->answer('"' + boost::algorithm::hex(encoded(*invitation)) + '"');
                   });
  return {};
}

// Whom the request is about, if anyone.
Result<std::optional<NodeId>, Refusal> subject_of_request(const controller::Controller& controller,
                                                          const Request& request) {
  if (const auto name = request.find("member")) {
    const auto member = find_member(controller.status().members, *name);
    WARREN_TRY(member);
    return member->id;
  }
  if (request.op == Op::force_boot) return std::nullopt;
  if (request["peer"] != text_of_id(controller.self().node)) {
    return Refusal{Failure::unavailable, request.node + " has been reset since"};
  }
  const auto id = config::parse_number(request["id"], 1, UINT64_MAX);
  if (!id) return Refusal{Failure::bad_data, id.error().message};
  return NodeId{*id};
}

Consent begin_change(controller::Controller& controller, const std::shared_ptr<Call>& call,
                     const Settle& settle) {
  const Request& request = call->request;
  if (request.op == Op::admit_node) return begin_admission(controller, call);
  const auto found = subject_of_request(controller, request);
  WARREN_TRY(found);
  const std::optional<NodeId> subject = *found;
  if (!subject || request.find("offline")) {
    if (const Status forced = controller.force_boot(subject); !forced) {
      return conflict_of(forced.error());
    }
    settle(subject);
  } else if (request.op == Op::retype_node) {
    const auto type = parse_node_type(request["type"]);
    WARREN_TRY(type);
    controller.change_type(*subject, *type, [call](const Status& changed) {
      call->answer(changed ? success() : conflict_of(changed.error()));
    });
  } else {
    controller.forget(*subject, [call, settle, subject](const Status& forgotten) {
      if (!forgotten) return call->answer(conflict_of(forgotten.error()));
      settle(subject);
    });
  }
  return {};
}

}  // namespace

Result<NodeType, Refusal> parse_node_type(std::string_view text) {
  if (text == "disc" || text == "disk") return NodeType::disc;
  if (text == "ram") return NodeType::ram;
  if (text == "witness") return NodeType::witness;
  return Refusal{Failure::usage, fmt::format("'{}' is not a node type: write disc or ram", text)};
}

Result<Member, Refusal> find_member(const Members& members, std::string_view name) {
  std::vector<std::string> names;
  for (const Member& member : members) {
    if (member.name == name) return member;
    names.push_back(member.name);
  }
  return Refusal{Failure::unavailable, fmt::format("{} is not a member of this cluster{}", name,
                                                   config::suggestion(name, names))};
}

Result<controller::Invitation, Refusal> ask_to_join(const config::Environment& environment,
                                                    const config::Settings& settings,
                                                    const config::NodeName& member,
                                                    const std::string& type) {
  const Answer answer = ask(environment, member,
                            {.op = Op::admit_node,
                             .arguments = {{"name", settings.node.full},
                                           {"host", settings.node.host},
                                           {"port", std::to_string(settings.peer_listener.port)},
                                           {"type", type}},
                             .timeout = membership_timeout});
  if (!answer) return answer.error();
  if (auto invitation = invitation_of(*answer)) return std::move(*invitation);
  return Refusal{Failure::unavailable, member.full + " sent a malformed invitation"};
}

Consent ask_a_peer(const config::Environment& environment, const Members& peers, NodeId self,
                   Request request) {
  const std::vector<config::NodeName> nodes = names_of(peers);
  // Asking all at once first keeps silent peers from costing a time-out each.
  const std::vector<Answer> pings = ask_all(environment, nodes, Op::ping);
  request.arguments["id"] = text_of_id(self);
  request.timeout = membership_timeout;
  std::vector<std::string> reasons;
  for (std::size_t i = 0; i < peers.size(); ++i) {
    request.arguments["peer"] = text_of_id(peers[i].id);
    const Answer answer = pings[i] ? ask(environment, nodes[i], request) : pings[i];
    if (answer) return {};
    if (answer.error().failure == Failure::conflict) return answer.error();
    reasons.push_back(answer.error().message);
  }
  return Refusal{Failure::unavailable,
                 fmt::format("no other member serves ({})", config::joined(reasons, "; "))};
}

Consent check_none_serves(const config::Environment& environment, const Members& peers) {
  const std::vector<Answer> answers = ask_all(environment, names_of(peers), Op::status);
  for (std::size_t i = 0; i < peers.size(); ++i) {
    const bool is_same_node =
        answered(answers[i], "node_id") == json::string(text_of_id(peers[i].id));
    if (is_same_node && answered(answers[i], "state") == "serving") {
      return Refusal{Failure::conflict,
                     peers[i].name + " is serving, so this node only has to start and reach it"};
    }
  }
  return {};
}

Reply prospect_reply(const config::Settings& settings, bool is_blank) {
  const auto type = parse_node_type(settings.formation.node_type);
  return json::serialize(json::object{{"node", settings.node.full},
                                      {"is_blank", is_blank},
                                      {"is_disc", type && *type == NodeType::disc}});
}

std::vector<Result<Prospect, Refusal>> ask_prospects(const config::Environment& environment,
                                                     const std::vector<config::NodeName>& nodes) {
  const std::vector<Answer> answers = ask_all(environment, nodes, Op::seek_cluster);
  std::vector<Result<Prospect, Refusal>> prospects;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Answer& answer = answers[i];
    if (const json::value name = answered(answer, "node"); name.is_string()) {
      prospects.emplace_back(
          Prospect{{std::string(name.get_string()), nodes[i].host, nodes[i].port},
                   answered(answer, "is_blank") == true,
                   answered(answer, "is_disc") == true});
    } else {
      prospects.emplace_back(answer ? Refusal{.message = "a malformed reply"} : answer.error());
    }
  }
  return prospects;
}

bool changes_membership(Op op) {
  return op == Op::admit_node || op == Op::remove_node || op == Op::retype_node ||
         op == Op::forget_cluster_node || op == Op::force_boot;
}

void change_membership(controller::Controller& controller, const std::shared_ptr<Call>& call,
                       const Settle& settle) {
  if (const Consent begun = begin_change(controller, call, settle); !begun) {
    call->answer(begun.error());
  }
}

}  // namespace warren::admin
