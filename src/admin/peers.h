#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admin/request.h"
#include "config/settings.h"
#include "controller/controller.h"

// What nodes ask of each other to change a cluster's membership, and how they answer.
namespace warren::admin {

using Members = std::vector<controller::Member>;
using Consent = Result<void, Refusal>;

Result<controller::NodeType, Refusal> parse_node_type(std::string_view text);
Result<controller::Member, Refusal> find_member(const Members& members, std::string_view name);

// The functions that take an environment block.

Result<controller::Invitation, Refusal> ask_to_join(const config::Environment& environment,
                                                    const config::Settings& settings,
                                                    const config::NodeName& member,
                                                    const std::string& type);
// Has the first of `peers` that serves carry out a `remove_node` or `retype_node` for `self`.
Consent ask_a_peer(const config::Environment& environment, const Members& peers, NodeId self,
                   Request request);
// Refuses if any of them answers that it serves.
Consent check_none_serves(const config::Environment& environment, const Members& peers);

// What a node that might be part of a new cluster says to `seek_cluster`.
struct Prospect {
  config::NodeName node;
  bool is_blank = false;
  bool is_disc = false;
};
Reply prospect_reply(const config::Settings& settings, bool is_blank);
// Asks all at once. The answers are in the same order.
std::vector<Result<Prospect, Refusal>> ask_prospects(const config::Environment& environment,
                                                     const std::vector<config::NodeName>& nodes);

// Whether `change_membership` carries it out.
bool changes_membership(Op op);
// On the controller's loop. If members have been forgotten or a boot forced, it leaves the answer
// to `settle`, since the shards have to follow.
void change_membership(controller::Controller& controller, const std::shared_ptr<Call>& call,
                       const std::function<void(std::optional<NodeId> forgotten)>& settle);

}  // namespace warren::admin
