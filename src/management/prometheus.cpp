#include <fmt/core.h>

#include <memory>

#include "admin/node_vitals.h"
#include "config/text.h"
#include "management/metric_sheet.h"
#include "management/observing.h"

namespace warren::management {
namespace {

// Gathers this node's figures, one step after another. Until `write`, the steps run on the shard.
class Scrape : public std::enable_shared_from_this<Scrape> {
 public:
  struct Scope {
    bool is_per_object = false;
    std::optional<MetricSheet::Families> families;
    std::set<std::string> vhosts;  // Empty for all.
  };

  Scrape(CallPointer call, Scope scope)
      : call_(std::move(call)), scope_(std::move(scope)), sheet_(scope_.families) {}

  void start() {
    call_->host.report([self = shared_from_this()](const admin::NodeReport& report) {
      self->report_ = report;
      self->ask(oversight::AskTotals{}, self->totals_);
      self->ask(oversight::AskWorkload{}, self->workload_);
      self->ask(oversight::AskFailovers{}, self->failovers_);
      if (self->scope_.is_per_object) self->ask_for_objects();
    });
  }

 private:
  bool covers(const std::string& vhost) const {
    return scope_.vhosts.empty() || scope_.vhosts.contains(vhost);
  }

  void ask(const oversight::Question& question, oversight::Replies& into) {
    ++unanswered_;
    inquiries_of(*call_).ask_shards(question, call_->broker().node, scrape_patience,
                                    [self = shared_from_this(), &into](oversight::Replies replies) {
                                      self->is_whole_ &= replies.silent_nodes.empty();
                                      into = std::move(replies);
                                      if (--self->unanswered_ == 0)
                                        self->call_->host.off_shard([self] { self->write(); });
                                    });
  }

  void ask_for_objects() {
    if (sheet_.wants_clients()) ask(oversight::Inquiry{}, clients_);
    if (!sheet_.wants_queues()) return;
    const admin::Broker broker = call_->broker();
    for (const auto* vhost : call_->catalog().vhosts()) {
      if (!covers(vhost->name)) continue;
      call_->catalog().for_each_queue(vhost->name, [&](const definitions::Queue& queue) {
        const auto& placement =
            broker.view.placement(queue.record.id, queue.record.first_placement);
        if (placement.primary.node == broker.node) own_queues_.push_back(queue.record.id);
      });
    }
  }

  void write() {
    const auto totals = totals_.sum<oversight::Totals>();
    const auto workload = workload_.sum<oversight::Workload>();
    oversight::FailoverReport failovers;
    failovers_.for_each<oversight::FailoverReport>(
        [&](NodeId /*node*/, oversight::FailoverReport& part) {
          failovers.taken_over.merge(part.taken_over);
        });
    sheet_.add_node(call_->host.settings(), report_,
                    admin::vitals_of(call_->host.settings(), report_));
    sheet_.add_totals(totals, workload);
    sheet_.add_failovers(failovers);
    if (!scope_.is_per_object) sheet_.add_sums(totals, workload);
    for (const session::ConnectionReport& client : oversight::findings_of(clients_).connections) {
      if (covers(client.vhost)) sheet_.add_connection(client);
    }
    if (own_queues_.empty()) return finish();
    const auto self = shared_from_this();
    start_tour(call_, {.ids = std::move(own_queues_),
                       .visit =
                           [self](const QueueFacts& queue) {
                             if (queue.node == self->call_->host.settings().node.full)
                               self->sheet_.add_queue(queue);
                           },
                       .finish =
                           [self](const auto& silent_nodes) {
                             self->is_whole_ &= silent_nodes.empty();
                             self->finish();
                           }});
  }

  // A sum that lacked a shard would look like a reset of the counters.
  void finish() {
    if (!is_whole_) return call_->refuse(unavailable("one of this node's shards does not answer"));
    call_->answer({200, "text/plain; version=0.0.4; charset=utf-8", std::move(sheet_).text()});
  }

  static constexpr Duration scrape_patience = 8s;

  CallPointer call_;
  Scope scope_;
  MetricSheet sheet_;
  admin::NodeReport report_;
  oversight::Replies totals_;
  oversight::Replies workload_;
  oversight::Replies failovers_;
  oversight::Replies clients_;
  std::vector<QueueId> own_queues_;
  int unanswered_ = 0;
  bool is_whole_ = true;
};

// Of a parameter that may be repeated.
std::vector<std::string> all_values_of(const Call& call, std::string_view name) {
  std::vector<std::string> values;
  const std::string_view target = call.request.target;
  const std::size_t mark = target.find('?');
  if (mark == std::string_view::npos) return values;
  for (const std::string_view pair : config::split(target.substr(mark + 1), '&')) {
    const auto parsed = parse_target(fmt::format("/?{}", pair));
    if (auto value = parsed ? find_word(parsed->query, name) : std::nullopt)
      values.push_back(std::move(*value));
  }
  return values;
}

}  // namespace

void get_metrics(const CallPointer& call) {
  const bool is_per_object = call->host.settings().web.has_metrics_per_object;
  std::make_shared<Scrape>(call, Scrape::Scope{.is_per_object = is_per_object})->start();
}

void get_metrics_per_object(const CallPointer& call) {
  std::make_shared<Scrape>(call, Scrape::Scope{.is_per_object = true})->start();
}

void get_metrics_detailed(const CallPointer& call) {
  Scrape::Scope scope{.is_per_object = true, .families = MetricSheet::Families()};
  for (std::string& family : all_values_of(*call, "family")) {
    if (!MetricSheet::is_family(family)) {
      return call->refuse(
          bad_request(fmt::format("there is no family of metrics named '{}'", family)));
    }
    scope.families->insert(std::move(family));
  }
  for (std::string& vhost : all_values_of(*call, "vhost")) scope.vhosts.insert(std::move(vhost));
  std::make_shared<Scrape>(call, std::move(scope))->start();
}

}  // namespace warren::management
