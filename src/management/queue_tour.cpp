#include "management/queue_tour.h"

#include <algorithm>
#include <memory>

#include "admin/pids.h"
#include "base/contains.h"
#include "replication/placement_rules.h"

namespace warren::management {
namespace {

QueueFacts facts_of(const definitions::Queue& queue, const admin::Broker& broker) {
  const definitions::Catalog& catalog = broker.registry.catalog();
  const definitions::QueueRecord& record = queue.record;
  const definitions::QueueSettings& settings = queue.settings;
  const NodeId primary = broker.view.placement(record.id, record.first_placement).primary.node;
  return {.record = record,
          .policy = settings.policy,
          .operator_policy = settings.operator_policy,
          .effective_policy = definitions::effective_definition(
              catalog.policy(record.vhost, settings.policy, false),
              catalog.policy(record.vhost, settings.operator_policy, true)),
          .is_mirrored = settings.mirroring.mode != definitions::MirrorMode::none,
          .node = admin::node_name(primary, broker.view),
          .state = admin::state_of(queue, broker.view),
          .where = admin::whereabouts_of(queue, broker.view)};
}

// It goes back and forth between the shard and the HTTP thread.
class TourInProgress : public std::enable_shared_from_this<TourInProgress> {
 public:
  TourInProgress(CallPointer call, QueueTour tour)
      : call_(std::move(call)), tour_(std::move(tour)) {}

  void go_on() {
    call_->host.on_shard([self = shared_from_this()] { self->ask_for_slice(); });
  }

 private:
  void ask_for_slice() {
    const admin::Broker broker = call_->broker();
    std::map<io::Address, oversight::Question> questions;
    const std::size_t end = std::min(next_ + QueueTour::slice_size, tour_.ids.size());
    for (; next_ < end; ++next_) {
      const QueueId id = tour_.ids[next_];
      const definitions::Queue* queue = broker.registry.catalog().queue(id);
      if (queue == nullptr) continue;
      slice_.push_back(facts_of(*queue, broker));
      // A silent node is waited for only once.
      const NodeId primary = broker.view.placement(id, queue->record.first_placement).primary.node;
      if (!tour_.asks_primaries || silent_nodes_.contains(primary)) continue;
      const auto asked = questions.try_emplace(broker.view.home(primary, id),
                                               oversight::AskQueues{.windows = tour_.windows});
      std::get<oversight::AskQueues>(asked.first->second).ids.push_back(id);
    }
    inquiries_of(*call_).ask_each(
        questions, survey_patience, [self = shared_from_this()](oversight::Replies replies) {
          Survey said{std::move(replies), NodeNames(self->call_->broker().view)};
          self->call_->host.off_shard(
              [self, whole = std::move(said)] { self->visit_slice(whole); });
        });
  }

  void visit_slice(const Survey& said) {
    silent_nodes_.insert(said.replies.silent_nodes.begin(), said.replies.silent_nodes.end());
    const std::vector<std::string> silent = said.names.of(silent_nodes_);
    std::map<QueueId, oversight::QueueReport> reports;
    said.replies.for_each<oversight::QueueReports>(
        [&](NodeId /*node*/, oversight::QueueReports& part) {
          for (oversight::QueueReport& report : part) reports[report.id] = std::move(report);
        });
    for (QueueFacts& queue : slice_) {
      if (const auto found = reports.find(queue.record.id); found != reports.end()) {
        queue.report = std::move(found->second);
        for (const auto& [node, count] : queue.report->missing)
          queue.missing[said.names[node]] = count;
      } else if (tour_.asks_primaries && !queue.where.primary.empty()) {
        const bool is_silent = contains(silent, queue.node);
        queue.state = is_silent ? "unresponsive" : "failing_over";
      }
      tour_.visit(queue);
    }
    slice_.clear();
    if (next_ < tour_.ids.size()) return go_on();
    tour_.finish(silent);
  }

  CallPointer call_;
  QueueTour tour_;
  std::size_t next_ = 0;
  std::vector<QueueFacts> slice_;
  std::set<NodeId> silent_nodes_;
};

}  // namespace

void start_tour(const CallPointer& call, QueueTour tour) {
  std::make_shared<TourInProgress>(call, std::move(tour))->go_on();
}

}  // namespace warren::management
