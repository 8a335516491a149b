#include <fmt/core.h>

#include <algorithm>

#include "base/contains.h"
#include "base/log.h"
#include "server/node.h"

// The part of Node that forms, joins and leaves clusters, and yields to newer generations.
namespace warren::server {

void Node::follow_formation() {
  const auto outcome = formation_ ? formation_->outcome() : std::nullopt;
  if (!outcome || ending_) return;
  formation_.reset();
  if (!outcome->invitation) {
    log::info("all configured peers are new, so this node founds the cluster");
  } else if (const auto joined = folder_->start_over(*outcome->invitation); !joined) {
    return abandon_app(joined.error(), false);
  }
  if (const Status opened = open_app(); !opened) abandon_app(opened.error(), started_by_command_);
}

void Node::yield(const controller::Notice& notice) {
  // They go on waiting for the broker to serve.
  std::vector<Waiter> waiters = std::exchange(waiters_, {});
  const bool has_served = app_->phase() != admin::Phase::starting;
  const auto change_over = [&]() -> Status {
    WARREN_TRY(stop_app());
    if (!notice.is_forgotten) {
      const auto aside = folder_->copy_aside("yield");
      WARREN_TRY(aside);
      log::warning(
          "another node's boot was forced, so this node rejoins it. What only this node held may "
          "be dropped; a copy of all its data is kept in {}",
          *aside);
    }
    return controller::Controller::yield(folder_->files(), notice);
  };
  const Status changed = change_over();
  holdings_.reset();
  waiters_ = std::move(waiters);
  if (!changed) return abandon_app(changed.error(), false);
  if (const Status opened = open_app(); !opened) {
    abandon_app(opened.error(), notice.is_forgotten && (started_by_command_ || has_served));
  }
}

admin::Reply Node::change_stopped_node(const admin::Request& request) {
  if (is_started()) {
    return admin::Refusal{admin::Failure::usage,
                          "the broker must be stopped first; stop_app stops it"};
  }
  StoppedNode node(environment_, settings_, *folder_);
  admin::Reply reply = node.carry_out(request, holdings_);
  if (!node.folder_health()) ending_ = node.folder_health();
  if (folder_->is_blank()) stopped_because_.clear();
  return reply;
}

admin::Consent Node::check_may_force() {
  using admin::Failure;
  using admin::Refusal;
  const admin::NodeReport own = report();
  if (own.phase == admin::Phase::serving && own.cluster.has_majority) {
    return Refusal{Failure::usage,
                   fmt::format("{} is serving, so there is nothing to force", settings_.node.full)};
  }
  // A controller that has run for a while knows who is out of reach, without a time-out.
  const std::vector<std::string>& unheard = own.cluster.waiting_for;
  admin::Members peers = own.cluster.members;
  std::erase_if(peers, [&](const controller::Member& member) {
    return member.id == app_->id() ||
           (own.phase != admin::Phase::starting && contains(unheard, member.name));
  });
  return admin::check_none_serves(environment_, peers);
}

admin::Consent Node::found_by_force(const admin::Request& request) {
  using admin::Failure;
  using admin::Refusal;
  if (request.op != admin::Op::force_boot) return not_serving();
  const auto type = admin::parse_node_type(settings_.formation.node_type);
  if (!type || *type != controller::NodeType::disc) {
    return Refusal{Failure::conflict, "only a disc node can found a cluster"};
  }
  if (formation_->has_seen_cluster()) return Refusal{Failure::conflict, not_serving().message};
  formation_.reset();
  const Status opened = open_app();
  if (opened) return {};
  abandon_app(opened.error(), true);
  return Refusal{Failure::unavailable, opened.error().message};
}

void Node::force(const CallPointer& call, Instant deadline) {
  if (!is_started()) return call->answer(change_stopped_node(call->request));
  const bool founds = formation_.has_value();
  const admin::Consent allowed = founds ? found_by_force(call->request) : check_may_force();
  if (!allowed) return call->answer(allowed.error());
  if (founds) return waiters_.push_back({deadline, call});
  log::warning("an operator forces this node to go on without the others");
  handed_over_.push_back({deadline, call});
  app_->carry_out(call);
}

}  // namespace warren::server
