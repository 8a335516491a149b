#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "metering/latencies.h"
#include "metering/reading.h"
#include "oversight/failovers.h"
#include "queue/figures.h"
#include "session/reports.h"

// What one shard may ask another for an operator. Each question is followed by its answer.
namespace warren::oversight {

struct Inquiry {
  session::Selection selection;
  std::optional<std::string> reason_to_close;  // Without one, the connections are reported.
  metering::Windows windows;
};
struct Findings {
  std::vector<session::ConnectionReport> connections;
  std::uint64_t closed = 0;
  std::set<NodeId> silent_nodes;  // They are up, but did not answer in time.
};

struct AskTotals {
  std::set<std::string> vhosts;  // To be reported one by one as well.
  session::Selection clients;
  metering::Windows windows;
};
struct Readings {
  metering::Reading<metering::Traffic> traffic;
  metering::Reading<metering::Length> lengths;
  metering::Reading<metering::Octets> octets;

  Readings& operator+=(const Readings& other);
};
struct Totals {
  Readings all;
  std::map<std::string, Readings> vhosts;
  metering::Reading<metering::Churn> churn;
  session::ClientCounts clients;

  Totals& operator+=(const Totals& other);
};

struct AskExchanges {
  std::set<std::string> vhosts;
  std::optional<std::string> name;
  metering::Window window;
};
struct ExchangeReadings {
  // By vhost and name, of those that have been published to.
  std::map<std::pair<std::string, std::string>, metering::Reading<metering::Routing>> exchanges;

  ExchangeReadings& operator+=(const ExchangeReadings& other);
};

struct AskQueues {
  std::vector<QueueId> ids;
  metering::Windows windows;
};
struct QueueReport {
  QueueId id{};
  Epoch epoch{};
  queue::Figures figures;
  Readings readings;
  std::map<NodeId, std::uint64_t> missing;  // The messages that backups still lack, if any.
};
using QueueReports = std::vector<QueueReport>;  // Of those that the shard leads.

// Cheaper than asking each queue through a gateway, which would also wake those that are dormant.
struct AskCounts {
  std::vector<QueueId> ids;
};
struct Count {
  std::uint64_t ready = 0;
  std::uint64_t unacked = 0;
  std::uint64_t consumers = 0;
};
// In the order asked. None for a queue that is not led there, or has work on its way.
using Counts = std::vector<std::optional<Count>>;

// One number of each queue that the shard leads, to sort by.
struct AskRanks {
  enum class Figure : std::uint8_t {
    messages,
    ready,
    unacked,
    consumers,
    body_bytes,
    ready_body_bytes,
    unacked_body_bytes,
    memory_bytes,
    handed_out,
    traffic,
  };
  Figure figure{};
  metering::Traffic traffic{};
  bool is_rate = false;
};
using Ranks = std::vector<std::pair<QueueId, std::int64_t>>;  // Without the zeros.

struct AskWorkload {};
// The sum of the queues that a shard leads, and its counters that have no history.
struct Workload {
  std::uint64_t queues = 0;
  queue::Figures figures;
  std::uint64_t in_sync_copies = 0;
  std::uint64_t wanted_copies = 0;
  std::uint64_t under_replicated = 0;
  std::uint64_t uncopied = 0;
  std::uint64_t routed = 0;
  std::uint64_t published_for_confirm = 0;
  std::uint64_t enqueued = 0;
  metering::Latencies commits;
  metering::Latencies disk_syncs;

  Workload& operator+=(const Workload& other);
};

// The rest are for a node's first shard.

struct AskFailovers {};  // Answered with a FailoverReport.
struct AskVitals {};     // Answered with whatever text the program provides.
// Not a question: the sender's node is about to be marked down for this reason.
struct DiskStalled {};

using Question = std::variant<Inquiry, AskTotals, AskExchanges, AskQueues, AskRanks, AskWorkload,
                              AskFailovers, AskVitals, DiskStalled, AskCounts>;

}  // namespace warren::oversight
