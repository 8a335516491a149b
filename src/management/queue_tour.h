#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admin/whereabouts.h"
#include "management/stats.h"

namespace warren::management {

// All that is known of a queue, in a form that may leave the shard.
struct QueueFacts {
  definitions::QueueRecord record;
  std::string policy;
  std::string operator_policy;
  amqp::Table effective_policy;
  bool is_mirrored = false;
  std::string node;  // Its primary's, or its last primary's.
  std::string_view state;
  admin::Whereabouts where;
  std::optional<oversight::QueueReport> report;  // None unless its primary has answered.
  std::map<std::string, std::uint64_t> missing;  // The report's, by the nodes' names.
};

// Gathers the facts of any number of queues, a slice at a time: neither a shard nor the HTTP thread
// is held for long, and only one slice is in memory. Queues that are deleted meanwhile are left
// out.
struct QueueTour {
  static constexpr std::size_t slice_size = 1000;

  std::vector<QueueId> ids;
  metering::Windows windows;
  bool asks_primaries = true;
  // These two run off the shard.
  std::function<void(const QueueFacts&)> visit;
  std::function<void(const std::vector<std::string>& silent_nodes)> finish;
};

// Any thread may call it.
void start_tour(const CallPointer& call, QueueTour tour);

}  // namespace warren::management
