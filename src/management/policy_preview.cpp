#include <array>
#include <map>
#include <utility>

#include "admin/import.h"
#include "definitions/policy.h"
#include "management/console_routes.h"
#include "management/queue_walk.h"

namespace warren::management {
namespace {

// What saving a draft would mean for one queue or exchange.
enum class DraftOutcome : std::uint8_t {
  takes,     // From another policy.
  gains,     // It has no policy now.
  keeps,     // It has the policy that the draft replaces.
  releases,  // It has that policy, and would get another or none.
  loses,     // The draft matches, but another policy comes first.
  unsuited,  // The pattern matches, but the draft's keys are for another type of queue.
};
constexpr auto draft_outcome_names =
    std::to_array<std::string_view>({"takes", "gains", "keeps", "releases", "loses", "unsuited"});

// Asks the broker's own policy code, on a copy of the vhost's policies with the draft among them.
class PolicyPreview final : public QueueVisitor {
  using PolicyRecord = definitions::PolicyRecord;
  using ResourceKind = definitions::ResourceKind;

 public:
  PolicyPreview(const definitions::Catalog& catalog, PolicyRecord draft)
      : draft_(std::move(draft)), validity_(definitions::validate_policy(draft_)) {
    for (const PolicyRecord* policy : catalog.policies(draft_.vhost)) after_.put(*policy);
    replaces_ = after_.find(draft_.name, draft_.is_operator) != nullptr;
    after_.put(draft_);
    alone_.put(draft_);
    PolicyRecord keyless = draft_;
    keyless.definition = {};
    pattern_alone_.put(std::move(keyless));

    if (draft_.is_operator) return;
    for (const definitions::Exchange* exchange : catalog.exchanges(draft_.vhost)) visit(*exchange);
  }

  void visit(const definitions::Queue& queue) override {
    const definitions::QueueRecord& record = queue.record;
    if (record.vhost != draft_.vhost) return;
    const bool is_operator = draft_.is_operator;
    const std::string& before =
        is_operator ? queue.settings.operator_policy : queue.settings.policy;
    if (!is_replaced(before)) {
      if (pattern_alone_.for_queue(record, is_operator) == nullptr) return;
      if (alone_.for_queue(record, is_operator) == nullptr) {
        return groups_[{DraftOutcome::unsuited, ""}].add(record.vhost, record.name,
                                                         ResourceKind::queue);
      }
    }
    group_for(before, after_.for_queue(record, is_operator))
        .add(record.vhost, record.name, ResourceKind::queue);
    if (would_lose_mirrors(queue)) unmirrored_.add(record.vhost, record.name, ResourceKind::queue);
  }

  json::value answer() const override {
    json::array groups;
    for (const auto& [key, names] : groups_) {
      json::object group = names.to_json();
      group["outcome"] = draft_outcome_names.at(static_cast<std::size_t>(key.first));
      if (const PolicyRecord* other = after_.find(key.second, draft_.is_operator);
          other != nullptr && !is_draft(other)) {
        group["policy"] = json::object{{"name", other->name}, {"priority", other->priority}};
      }
      groups.emplace_back(std::move(group));
    }
    json::object preview{{"replaces", replaces_},
                         {"groups", std::move(groups)},
                         {"unmirrored", unmirrored_.to_json()}};
    if (!validity_) preview["problem"] = validity_.error().message;
    return preview;
  }

 private:
  void visit(const definitions::Exchange& exchange) {
    const std::string& name = exchange.record.name;
    if (!is_replaced(exchange.policy) && alone_.for_exchange(name) == nullptr) return;
    group_for(exchange.policy, after_.for_exchange(name))
        .add(draft_.vhost, name, ResourceKind::exchange);
  }

  bool is_replaced(std::string_view policy) const { return replaces_ && policy == draft_.name; }
  bool is_draft(const PolicyRecord* policy) const {
    return policy != nullptr && policy->name == draft_.name;
  }

  NameSample& group_for(const std::string& before, const PolicyRecord* after) {
    using enum DraftOutcome;
    if (!is_draft(after)) {
      return groups_[{is_replaced(before) ? releases : loses, after != nullptr ? after->name : ""}];
    }
    if (is_replaced(before)) return groups_[{keeps, ""}];
    return groups_[{before.empty() ? gains : takes, before}];
  }

  // Only one policy applies to a queue, so one for a TTL can displace the one that mirrors it.
  bool would_lose_mirrors(const definitions::Queue& queue) const {
    using definitions::MirrorMode;
    if (!validity_ || queue.settings.mirroring.mode == MirrorMode::none) return false;
    const definitions::Mirroring after =
        definitions::settings_of(queue.record, after_.for_queue(queue.record, false),
                                 after_.for_queue(queue.record, true))
            .mirroring;
    return after.mode == MirrorMode::none;
  }

  const PolicyRecord draft_;
  const Status validity_;
  bool replaces_ = false;
  definitions::PolicySet after_;
  definitions::PolicySet alone_;
  definitions::PolicySet pattern_alone_;
  // By outcome, and the name of the other policy concerned.
  std::map<std::pair<DraftOutcome, std::string>, NameSample> groups_;
  NameSample unmirrored_;
};

}  // namespace

void preview_policy(const CallPointer& call) {
  auto change =
      admin::read_parameter((*call)["vhost"], call->flag("operator") ? "operator_policy" : "policy",
                            call->option("policy").value_or(""), call->body);
  if (!change) return call->refuse(bad_request(change.error().message));
  definitions::PolicyRecord& draft = std::get<definitions::SetPolicy>(*change).policy;
  if (const auto pattern = definitions::Pattern::compile(draft.pattern); !pattern) {
    return call->refuse(bad_request(pattern.error().message));
  }
  walk_queues(call, std::make_unique<PolicyPreview>(call->catalog(), std::move(draft)));
}

}  // namespace warren::management
