#include "server/stopped_node.h"

#include <fmt/core.h>

#include "base/log.h"
#include "config/text.h"
#include "runtime/entropy.h"

namespace warren::server {
namespace {

using admin::Consent;
using admin::Failure;
using admin::Op;
using admin::Refusal;
using admin::Reply;
using controller::Controller;

constexpr const char* saved_definitions_name = "definitions.json";

Result<std::string, Refusal> type_to_join_as(const admin::Request& request) {
  std::vector<std::string> given;
  for (const char* type : {"disc", "ram", "witness"}) {
    if (request.find(type)) given.emplace_back(type);
  }
  if (given.size() > 1) return Refusal{Failure::usage, "give one of --disc, --ram and --witness"};
  return given.empty() ? "disc" : given.front();
}

}  // namespace

bool is_forcing(const admin::Request& request) {
  return request.op == Op::force_boot ||
         (request.op == Op::forget_cluster_node && request.find("offline"));
}

Consent complete_member_name(admin::Request& request, const config::Environment& environment) {
  if (request.op != Op::forget_cluster_node) return {};
  const auto member = config::parse_node_name(request["member"], environment);
  if (!member) return Refusal{Failure::bad_data, member.error().message};
  request.arguments["member"] = member->full;
  return {};
}

Reply StoppedNode::carry_out(const admin::Request& request,
                             const std::optional<Holdings>& holdings) {
  if (request.op == Op::force_reset) return force_reset();
  WARREN_TRY(read_members());
  if (request.op == Op::join_cluster) return join(request, holdings);
  if (request.op == Op::reset) return reset();
  if (request.op == Op::change_cluster_node_type) return change_type(request["type"]);
  return force_boot(request.find("member"));
}

Consent StoppedNode::read_members() {
  const auto members = Controller::stored_members(folder_.files());
  if (!members) return Refusal{Failure::unavailable, members.error().message};
  for (const controller::Member& member : *members) {
    (member.name == settings_.node.full ? self_ : peers_.emplace_back()) = member;
  }
  return {};
}

Refusal StoppedNode::folder_failed(const Error& error) {
  folder_health_ = error;
  return {Failure::unavailable, error.message};
}

Reply StoppedNode::join(const admin::Request& request, const std::optional<Holdings>& holdings) {
  const auto type = type_to_join_as(request);
  WARREN_TRY(type);
  const auto member = config::parse_node_name(request["member"], environment_);
  if (!member) return Refusal{Failure::bad_data, member.error().message};
  if (member->full == settings_.node.full) {
    return Refusal{Failure::conflict, "a node cannot join itself"};
  }
  if (admin::find_member(peers_, member->full)) {
    return admin::success("The node is already a member of this cluster");
  }
  WARREN_TRY(check_nothing_is_left_behind(holdings));
  const bool has_definitions = !folder_.is_blank() && holdings;
  if (has_definitions) {
    const Status saved =
        io::replace_file(folder_.files(), ".", saved_definitions_name, holdings->definitions);
    if (!saved) return Refusal{Failure::unavailable, saved.error().message};
  }

  const auto invitation = admin::ask_to_join(environment_, settings_, *member, *type);
  WARREN_TRY(invitation);
  const auto aside = folder_.start_over(*invitation);
  if (!aside) return folder_failed(aside.error());
  std::string news = fmt::format("Joined the cluster of {}", member->full);
  if (has_definitions) {
    news += fmt::format(". This node's earlier data, with its {}, is kept in {}",
                        saved_definitions_name, *aside);
  }
  log::info("{}", news);
  return admin::success(news);
}

Consent StoppedNode::check_nothing_is_left_behind(const std::optional<Holdings>& holdings) const {
  if (folder_.is_blank()) return {};
  const std::string& name = settings_.node.full;
  if (!peers_.empty()) {
    return Refusal{Failure::conflict,
                   fmt::format("{} belongs to another cluster, with {}; reset leaves that one",
                               name, peers_.front().name)};
  }
  if (!holdings) {
    return Refusal{Failure::conflict,
                   "the node may hold messages; run start_app and stop_app first, or reset to "
                   "delete all that it holds"};
  }
  if (holdings->messages == 0) return {};
  return Refusal{Failure::conflict,
                 fmt::format("{} holds {} messages, which joining would leave behind; run "
                             "start_app, and consume or purge them first",
                             name, holdings->messages)};
}

Reply StoppedNode::reset() {
  if (!peers_.empty()) {
    const Consent left = admin::ask_a_peer(environment_, peers_, self_.id, {.op = Op::remove_node});
    if (!left) {
      return Refusal{left.error().failure,
                     fmt::format("cannot leave the cluster: {}; force_reset does not ask it",
                                 left.error().message)};
    }
  }
  if (const Status erased = folder_.erase(); !erased) return folder_failed(erased.error());
  return admin::success();
}

Reply StoppedNode::force_reset() {
  if (folder_.is_empty()) return admin::success();
  const auto aside = folder_.move_aside("reset");
  if (!aside) return folder_failed(aside.error());
  return admin::success(fmt::format("This node's earlier data is kept in {}", *aside));
}

Reply StoppedNode::change_type(const std::string& type) {
  const auto wanted = admin::parse_node_type(type);
  WARREN_TRY(wanted);
  if (!peers_.empty()) {
    WARREN_TRY(admin::ask_a_peer(environment_, peers_, self_.id,
                                 {.op = Op::retype_node, .arguments = {{"type", type}}}));
  } else if (*wanted != controller::NodeType::disc) {
    return Refusal{Failure::conflict, "a node that is not in a cluster must be a disc node"};
  }
  return admin::success();
}

Reply StoppedNode::force_boot(const std::optional<std::string>& forgetting) {
  std::optional<NodeId> forgotten;
  if (forgetting) {
    if (forgetting == settings_.node.full) {
      return Refusal{Failure::conflict, "a node cannot forget itself"};
    }
    const auto member = admin::find_member(peers_, *forgetting);
    WARREN_TRY(member);
    forgotten = member->id;
  }
  if (peers_.empty())
    return admin::success("The node has no fellow members, so nothing was changed");
  WARREN_TRY(admin::check_none_serves(environment_, peers_));
  const Status forced =
      Controller::force_next_boot(folder_.files(), runtime::secure_random_number(), forgotten);
  if (!forced) return Refusal{Failure::conflict, forced.error().message};
  return admin::success("The node will serve without waiting for the others when it next starts");
}

}  // namespace warren::server
