#include <algorithm>
#include <array>
#include <map>

#include "admin/safety.h"
#include "base/contains.h"
#include "management/console_routes.h"
#include "management/queue_walk.h"
#include "replication/placement_rules.h"

namespace warren::management {
namespace {

// What a node's sudden death would do to a queue, by the rules in docs/replication.md.
enum class QueueFate : std::uint8_t {
  only_copy,       // It stops until the node is back.
  deleted,         // The same, but it is transient.
  no_quorum,       // It stops until most of its replicas are in sync again.
  no_majority,     // It stops with the whole cluster.
  stale_takeover,  // Its policy lets a mirror that lacks messages take over.
  fails_over,
  loses_mirror,
};
constexpr auto queue_fate_names =
    std::to_array<std::string_view>({"only_copy", "deleted", "no_quorum", "no_majority",
                                     "stale_takeover", "fails_over", "loses_mirror"});

struct NodeImpact {
  replication::Member member;
  bool is_up = false;
  bool is_voter = false;
  bool breaks_majority = false;
  bool is_last_disc_node = false;
  std::size_t primary_count = 0;
  std::size_t mirror_count = 0;
  std::map<QueueFate, NameSample> fates;
};

class FailureImpact final : public QueueVisitor {
 public:
  FailureImpact(CallPointer call, const std::vector<NodeId>& voters)
      : call_(std::move(call)), view_(call_->broker().view) {
    const auto voters_up = static_cast<std::size_t>(
        std::count_if(voters.begin(), voters.end(), [&](NodeId one) { return view_.is_up(one); }));
    for (const replication::Member& member : view_.members()) {
      const bool is_up = view_.is_up(member.id);
      const bool is_voter = contains(voters, member.id);
      nodes_.push_back({.member = member,
                        .is_up = is_up,
                        .is_voter = is_voter,
                        .breaks_majority = is_up && is_voter && voters_up - 1 <= voters.size() / 2,
                        .is_last_disc_node = is_up && admin::is_last_disc_node(view_, member.id)});
    }
  }

  void visit(const definitions::Queue& queue) override {
    const definitions::QueueRecord& record = queue.record;
    if (record.owner) return;  // An exclusive queue ends with its connection, wherever that is.
    const replication::LogTerms terms = replication::terms_of(record, queue.settings);
    const replication::Placement& placement = view_.placement(record.id, record.first_placement);
    running_.clear();
    for (const replication::Replica& replica : placement.in_sync) {
      if (view_.is_running(replica)) running_.push_back(replica.node);
    }
    const std::size_t least = replication::least_in_sync(terms, view_);
    if (running_.size() < least) return note(stopped_, record);

    for (NodeImpact& node : nodes_) {
      const bool holds = contains(running_, node.member.id);
      const bool leads = holds && placement.primary.node == node.member.id;
      if (holds) ++(leads ? node.primary_count : node.mirror_count);
      if (holds && running_.size() == least) {
        note(node.fates[fate_without_spare(record.id, terms, node)], record);
      } else if (node.breaks_majority) {
        note(node.fates[QueueFate::no_majority], record);
      } else if (holds) {
        note(node.fates[leads ? QueueFate::fails_over : QueueFate::loses_mirror], record);
      }
    }
  }

  json::value answer() const override {
    json::array nodes;
    for (const NodeImpact& node : nodes_) {
      json::object fates;
      for (const auto& [fate, names] : node.fates) {
        fates[queue_fate_names.at(static_cast<std::size_t>(fate))] = names.to_json();
      }
      nodes.emplace_back(json::object{{"name", node.member.name},
                                      {"running", node.is_up},
                                      {"voter", node.is_voter},
                                      {"primary_count", node.primary_count},
                                      {"mirror_count", node.mirror_count},
                                      {"breaks_majority", node.breaks_majority},
                                      {"last_disc_node", node.is_last_disc_node},
                                      {"fates", std::move(fates)}});
    }
    return json::object{{"nodes", std::move(nodes)}, {"stopped", stopped_.to_json()}};
  }

 private:
  QueueFate fate_without_spare(QueueId queue, const replication::LogTerms& terms,
                               const NodeImpact& node) const {
    if (running_.size() > 1) return QueueFate::no_quorum;
    const auto wanted = replication::wanted_nodes(queue, terms.mirroring, running_, view_);
    const bool has_mirror = std::any_of(wanted.begin(), wanted.end(), [&](NodeId other) {
      return other != node.member.id && view_.is_up(other);
    });
    if (terms.mirroring.promote_on_failure && has_mirror && !node.breaks_majority) {
      return QueueFate::stale_takeover;
    }
    return terms.durable ? QueueFate::only_copy : QueueFate::deleted;
  }

  // The counts cover every vhost, as the overview's do: a part would pass for "safe to stop".
  void note(NameSample& names, const definitions::QueueRecord& queue) const {
    const auto kind = queue.type == definitions::QueueType::delayed
                          ? definitions::ResourceKind::exchange
                          : definitions::ResourceKind::queue;
    if (!call_->user.enters(queue.vhost)) return names.add_unnamed(kind);
    names.add(queue.vhost, queue.name, kind);
  }

  const CallPointer call_;
  const replication::ClusterView& view_;
  std::vector<NodeImpact> nodes_;
  NameSample stopped_;
  std::vector<NodeId> running_;  // The in-sync replicas of the queue in hand.
};

}  // namespace

void get_failure_impact(const CallPointer& call) {
  call->host.report([call](const admin::NodeReport& report) {
    walk_queues(call, std::make_unique<FailureImpact>(call, report.cluster.voters));
  });
}

}  // namespace warren::management
