#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "management/client_rows.h"
#include "management/observing.h"
#include "management/queue_roster.h"
#include "management/queue_row.h"

namespace warren::management {
namespace {

constexpr std::size_t rows_times_samples_max = 100'000;

Checked<QueueRowOptions> queue_options_of(const Call& call, bool is_list) {
  const auto windows = windows_of(call, is_list);
  if (!windows) return windows.error();
  const bool with_stats = !call.flag("disable_stats");
  return QueueRowOptions{*windows, with_stats, with_stats || call.flag("enable_queue_totals")};
}

// Finds the order first, and then builds only the rows that are shown. All but the constructor runs
// off the shard.
class QueueList : public std::enable_shared_from_this<QueueList> {
 public:
  QueueList(CallPointer call, const QueueRowOptions& options)
      : call_(std::move(call)), options_(options), roster_(*call_) {}

  void start(const oversight::Replies* ranks) {
    if (const auto filtered = roster_.filter(call_->listing); !filtered)
      return call_->refuse(filtered.error());
    if (ranks != nullptr) roster_.set_keys(*ranks);
    if (ranks != nullptr || roster_.has_keys()) return show();
    take_keys_from_rows();
  }

 private:
  void take_keys_from_rows() {
    const auto self = shared_from_this();
    start_tour(call_, {.ids = roster_.ids(),
                       .visit =
                           [self](const QueueFacts& queue) {
                             self->roster_.set_key(queue.record.id, self->call_->listing.key_of(
                                                                        queue_row(queue, {})));
                           },
                       .finish = [self](const auto& /*silent_nodes*/) { self->show(); }});
  }

  void show() {
    const auto window = call_->listing.window(roster_.filtered_count(), roster_.total_count());
    if (!window) return call_->refuse(window.error());
    window_ = *window;
    const std::size_t samples =
        std::max(options_.windows.traffic.count, options_.windows.lengths.count);
    if (row_count() * samples > rows_times_samples_max) {
      return call_->refuse(bad_request(fmt::format(
          "{} samples of each of {} queues are too many: ask for a page", samples, row_count())));
    }
    const auto self = shared_from_this();
    start_tour(call_, {.ids = roster_.ids_within(window_, call_->listing.is_reversed()),
                       .windows = options_.windows,
                       .asks_primaries = options_.with_totals,
                       .visit = [self](const QueueFacts& queue) { self->add(queue); },
                       .finish = [self](const auto& silent_nodes) { self->finish(silent_nodes); }});
  }

  std::size_t row_count() const { return window_.last - window_.first; }
  // A list that is too long to be a page is kept as text, which is many times smaller.
  bool is_long() const { return row_count() > Listing::page_size_max; }

  void add(const QueueFacts& queue) {
    if (!is_long()) return rows_.push_back(queue_row(queue, options_));
    if (text_.size() > 1) text_ += ',';
    text_ += json::serialize(call_->listing.trimmed(queue_row(queue, options_)));
  }

  void finish(const std::vector<std::string>& silent_nodes) {
    text_ += ']';
    if (!is_long()) text_ = json::serialize(call_->listing.wrap(std::move(rows_), window_));
    answer_text(*call_, std::move(text_), silent_nodes);
  }

  CallPointer call_;
  QueueRowOptions options_;
  QueueRoster roster_;
  Listing::Window window_;
  json::array rows_;
  std::string text_ = "[";
};

void add_consumer_details(json::object& row, const Survey& said) {
  json::array details;
  row["exclusive_consumer_tag"] = nullptr;
  row["single_active_consumer_tag"] = nullptr;
  for (const session::ConnectionReport& client : oversight::findings_of(said.replies).connections) {
    for (const session::ChannelReport& channel : client.channels) {
      for (const session::ConsumerReport& consumer : channel.consumers) {
        if (row.at("name").as_string() != consumer.queue) continue;
        details.emplace_back(consumer_row(client, channel, consumer, said.names));
        if (consumer.is_exclusive) row["exclusive_consumer_tag"] = consumer.tag;
        if (consumer.is_of_single_active_queue && consumer.is_active)
          row["single_active_consumer_tag"] = consumer.tag;
      }
    }
  }
  row["consumer_details"] = std::move(details);
}

// `consumers` is empty if they are not wanted.
void show_queue(const CallPointer& call, QueueId id, const QueueRowOptions& options,
                const std::optional<Survey>& consumers) {
  const auto row = std::make_shared<json::object>();
  const auto finish = [call, row, consumers](const std::vector<std::string>& silent_primary) {
    if (row->empty()) return call->refuse(not_found());
    if (consumers) add_consumer_details(*row, *consumers);
    const bool has_more_silent = consumers && !consumers->replies.silent_nodes.empty();
    answer_object(*call, std::move(*row),
                  has_more_silent ? consumers->silent_nodes() : silent_primary);
  };
  start_tour(
      call, {.ids = {id},
             .windows = options.windows,
             .asks_primaries = options.with_totals,
             .visit = [row, options](const QueueFacts& queue) { *row = queue_row(queue, options); },
             .finish = finish});
}

}  // namespace

void get_queues(const CallPointer& call) {
  const auto options = queue_options_of(*call, /*is_list=*/true);
  if (!options) return call->refuse(options.error());
  const auto list = std::make_shared<QueueList>(call, *options);
  if (const auto ranking = ranking_for(call->listing.sort())) {
    return survey(call, *ranking, {}, [list](const Survey& said) { list->start(&said.replies); });
  }
  call->host.off_shard([list] { list->start(nullptr); });
}

void get_queue(const CallPointer& call) {
  const definitions::Queue* queue = call->catalog().queue((*call)["vhost"], (*call)["name"]);
  if (queue == nullptr) return call->refuse(not_found());
  const auto options = queue_options_of(*call, /*is_list=*/false);
  if (!options) return call->refuse(options.error());
  const QueueId id = queue->record.id;
  if (!options->with_stats ||
      !(call->listing.shows("consumer_details") || call->listing.shows("exclusive_consumer_tag") ||
        call->listing.shows("single_active_consumer_tag"))) {
    return show_queue(call, id, *options, std::nullopt);
  }
  survey(call, oversight::Inquiry{.selection = {.consuming_from = id}}, {},
         [call, id, chosen = *options](const Survey& said) { show_queue(call, id, chosen, said); });
}

}  // namespace warren::management
