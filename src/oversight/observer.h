#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "metering/meters.h"
#include "oversight/chronicle.h"
#include "oversight/failovers.h"
#include "oversight/questions.h"
#include "replication/context.h"

namespace warren::queue {
class Host;
class LedQueue;
}  // namespace warren::queue
namespace warren::registry {
class Registry;
}
namespace warren::session {
class Sessions;
}

namespace warren::oversight {

// Answers questions about one shard. Those that concern all its queues take several turns, so that
// messages flow meanwhile.
class Observer {
 public:
  using Respond = std::function<void(std::string encoded_answer)>;

  Observer(const replication::Surroundings& around, const registry::Registry& registry,
           queue::Host& host, session::Sessions& sessions, metering::Meters& meters);

  void answer(NodeId asker, const Question& question, const Respond& respond);

  // Call these two before the shard acts on the news.
  void on_view(const controller::ViewUpdate& update);
  void on_definitions_changed(const definitions::Effects& effects);
  // Returns when it is next wanted.
  Instant end_turn();

  // For AskVitals. The callback is to run on this shard.
  std::function<void(std::function<void(std::string)>)> describe_node = [](const auto& done) {
    done("");
  };

 private:
  // A visit to every queue that the shard leads.
  struct Walk {
    std::function<void(const queue::LedQueue&)> visit;
    std::function<void()> finish;
    QueueId last_visited{};
  };

  Findings carry_out(const Inquiry& inquiry);
  Totals totals(const AskTotals& question) const;
  ExchangeReadings exchanges(const AskExchanges& question) const;
  QueueReports queues(const AskQueues& question);
  Counts counts(const AskCounts& question) const;
  void rank(AskRanks question, const Respond& respond);
  std::int64_t rank_of(const queue::LedQueue& queue, AskRanks question) const;
  void weigh(const Respond& respond);
  void add_queue(Workload& workload, const queue::LedQueue& queue) const;

  const replication::Surroundings& around_;
  const registry::Registry& registry_;
  queue::Host& host_;
  session::Sessions& sessions_;
  metering::Meters& meters_;
  // These two are fed on the first shard only.
  Failovers failovers_;
  Chronicle chronicle_;
  std::deque<Walk> walks_;
  Instant thin_at_{};
};

}  // namespace warren::oversight
