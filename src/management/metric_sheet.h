#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "admin/membership.h"
#include "management/exposition.h"
#include "management/queue_tour.h"

namespace warren::management {

// The series of one scrape, under RabbitMQ's names where it has them.
class MetricSheet {
 public:
  using Families = std::set<std::string, std::less<>>;

  // With `families`, it is for /metrics/detailed: it keeps only those, and names them as detailed.
  explicit MetricSheet(std::optional<Families> families) : families_(std::move(families)) {}

  static bool is_family(std::string_view name);
  bool wants_queues() const;
  bool wants_clients() const;

  void add_node(const config::Settings& settings, const admin::NodeReport& report,
                const json::object& vitals);
  void add_totals(const oversight::Totals& totals, const oversight::Workload& workload);
  void add_failovers(const oversight::FailoverReport& failovers);

  // Either the sums, or each object.
  void add_sums(const oversight::Totals& totals, const oversight::Workload& workload);
  void add_queue(const QueueFacts& queue);
  void add_connection(const session::ConnectionReport& client);

  std::string text() && { return std::move(out_).text(); }

 private:
  bool wants(std::string_view family) const { return !families_ || families_->contains(family); }
  // `name` starts with rabbitmq_ or warren_. A series of no family is not in /metrics/detailed.
  void add(std::string_view family, std::string_view name, std::string_view help,
           std::uint64_t value, std::string_view labels = "");
  void add_queues(const oversight::Workload& queues, std::string_view labels);
  void add_channels(const session::ClientCounts& counts,
                    const metering::Reading<metering::Traffic>& traffic, std::string_view labels);
  void add_connections(std::uint64_t channels, const metering::Reading<metering::Octets>& octets,
                       std::string_view labels);

  std::optional<Families> families_;
  Exposition out_;
};

}  // namespace warren::management
