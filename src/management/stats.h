#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "management/call.h"
#include "oversight/inquiries.h"

// Readings in the forms of RabbitMQ's HTTP API, and what the views share.
namespace warren::management {

// A node that says nothing at all is marked down sooner, which ends the wait as well.
inline constexpr Duration survey_patience = 3s;
inline constexpr std::size_t samples_max = 1500;
inline constexpr std::size_t samples_in_lists_max = 125;

// From lengths_age and lengths_incr, and the same for msg_rates and data_rates.
Checked<metering::Windows> windows_of(const Call& call, bool is_list);

std::string_view name_of(metering::Traffic key);

// Adds `name` and `name`_details.
void add_series(json::object& to, std::string_view name, const metering::Series& series,
                metering::Window window);
json::object message_stats(const metering::Reading<metering::Traffic>& traffic,
                           metering::Window window, bool is_of_queue = false);
void add_lengths(json::object& to, const metering::Reading<metering::Length>& lengths,
                 metering::Window window);
void add_octets(json::object& to, const metering::Reading<metering::Octets>& octets,
                metering::Window window);
void add_churn(json::object& to, const metering::Reading<metering::Churn>& churn,
               metering::Window window);

// A copy of the members' names, for use off the shard.
class NodeNames {
 public:
  explicit NodeNames(const replication::ClusterView& view);
  std::string operator[](NodeId node) const;
  std::vector<std::string> of(const std::set<NodeId>& nodes) const;

 private:
  std::map<NodeId, std::string> names_;
};

// What the shards have said.
struct Survey {
  oversight::Replies replies;
  NodeNames names;
  metering::Windows windows;

  std::vector<std::string> silent_nodes() const { return names.of(replies.silent_nodes); }
};

oversight::Inquiries& inquiries_of(const Call& call);
// Call it on the shard. It asks every shard of the cluster, and `then` runs off the shard.
void survey(const CallPointer& call, const oversight::Question& question,
            const metering::Windows& windows, std::function<void(const Survey&)> then);

// These belong off the shard. A header names the silent nodes, whose share is missing.
void answer_text(Call& call, std::string json_text, const std::vector<std::string>& silent_nodes);
void answer_rows(Call& call, json::array rows, const std::vector<std::string>& silent_nodes);
void answer_object(Call& call, json::value object, const std::vector<std::string>& silent_nodes);

}  // namespace warren::management
