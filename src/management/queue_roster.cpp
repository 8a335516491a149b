#include "management/queue_roster.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <chrono>

#include "admin/pids.h"
#include "management/queue_tour.h"

namespace warren::management {
namespace {

using definitions::Queue;
using replication::ClusterView;

// A regular expression may take milliseconds for each name.
constexpr Duration filtering_time_max = 2s;

using KnownKey = Listing::SortKey (*)(const Queue&, const ClusterView&);

Listing::SortKey text_key(std::string_view text) {
  return {0, 0, std::string(text)};
}
Listing::SortKey number_key(double number) {
  return {0, number, ""};
}

// The columns that the asking shard knows by itself.
KnownKey known_key_for(std::string_view sort) {
  static constexpr std::pair<std::string_view, KnownKey> columns[] = {
      {"type",
       [](const Queue& queue, const ClusterView&) { return text_key(name_of(queue.record.type)); }},
      {"durable",
       [](const Queue& queue, const ClusterView&) { return number_key(queue.record.durable); }},
      {"auto_delete",
       [](const Queue& queue, const ClusterView&) { return number_key(queue.record.auto_delete); }},
      {"exclusive", [](const Queue& queue,
                       const ClusterView&) { return number_key(queue.record.owner.has_value()); }},
      {"policy",
       [](const Queue& queue, const ClusterView&) { return text_key(queue.settings.policy); }},
      {"operator_policy",
       [](const Queue& queue, const ClusterView&) {
         return text_key(queue.settings.operator_policy);
       }},
      {"state", [](const Queue& queue,
                   const ClusterView& view) { return text_key(admin::state_of(queue, view)); }},
      {"node",
       [](const Queue& queue, const ClusterView& view) {
         const auto& placement = view.placement(queue.record.id, queue.record.first_placement);
         return text_key(admin::node_name(placement.primary.node, view));
       }},
      {"in_sync_copies",
       [](const Queue& queue, const ClusterView& view) {
         const auto& placement = view.placement(queue.record.id, queue.record.first_placement);
         return number_key(static_cast<double>(replication::running_copies(placement, view)));
       }},
  };
  for (const auto& [name, key] : columns) {
    if (name == sort) return key;
  }
  return nullptr;
}

bool strip_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

}  // namespace

std::optional<oversight::AskRanks> ranking_for(std::string_view sort) {
  using Figure = oversight::AskRanks::Figure;
  static constexpr std::pair<std::string_view, Figure> with_rates[] = {
      {"messages", Figure::messages},
      {"messages_ready", Figure::ready},
      {"messages_unacknowledged", Figure::unacked},
      {"message_stats.deliver_get", Figure::handed_out}};
  static constexpr std::pair<std::string_view, Figure> without_rates[] = {
      {"consumers", Figure::consumers},
      {"message_bytes", Figure::body_bytes},
      {"message_bytes_ready", Figure::ready_body_bytes},
      {"message_bytes_unacknowledged", Figure::unacked_body_bytes},
      {"memory", Figure::memory_bytes}};
  for (const auto& [name, figure] : without_rates) {
    if (name == sort) return oversight::AskRanks{figure};
  }
  const bool is_rate = strip_suffix(sort, "_details.rate");
  for (const auto& [name, figure] : with_rates) {
    if (name == sort) return oversight::AskRanks{figure, {}, is_rate};
  }
  for (metering::Traffic key{}; key < metering::Traffic::confirm; key = successor(key)) {
    if (sort == "message_stats." + std::string(name_of(key))) {
      return oversight::AskRanks{Figure::traffic, key, is_rate};
    }
  }
  return std::nullopt;
}

QueueRoster::QueueRoster(const Call& call) : sorts_by_name_(call.listing.sort() == "name") {
  const std::string& sort = call.listing.sort();
  const KnownKey key_of = known_key_for(sort);
  has_keys_ = key_of != nullptr || sort.empty() || sort == "name" || sort == "vhost";
  const admin::Broker broker = call.broker();
  const definitions::Catalog& catalog = broker.registry.catalog();
  const std::vector<std::string> vhosts = call.vhosts();
  std::size_t count = 0;
  for (const std::string& vhost : vhosts) count += catalog.count_queues(vhost);
  entries_.reserve(count);
  if (key_of != nullptr) keys_.reserve(count);
  for (std::uint32_t place = 0; place < vhosts.size(); ++place) {
    catalog.for_each_queue(vhosts[place], [&](const Queue& queue) {
      const std::string& name = queue.record.name;
      entries_.push_back({queue.record.id, place, static_cast<std::uint32_t>(names_.size()),
                          static_cast<std::uint32_t>(name.size())});
      names_ += name;
      if (key_of != nullptr) keys_.push_back(key_of(queue, broker.view));
    });
  }
}

Checked<void> QueueRoster::filter(const Listing& listing) {
  constexpr std::uint32_t names_between_clock_readings = 16;
  const auto deadline = std::chrono::steady_clock::now() + filtering_time_max;
  for (std::uint32_t at = 0; at < entries_.size(); ++at) {
    if (listing.matches(name_of(entries_[at]))) chosen_.push_back(at);
    if (at % names_between_clock_readings == 0 && std::chrono::steady_clock::now() > deadline) {
      return bad_request("name: the regular expression takes too long to try on every queue");
    }
  }
  if (!has_keys_) keys_.resize(entries_.size());
  return {};
}

void QueueRoster::set_keys(const oversight::Replies& ranks) {
  boost::unordered_flat_map<QueueId, std::int64_t> by_id;
  ranks.for_each<oversight::Ranks>([&](NodeId /*node*/, const oversight::Ranks& part) {
    by_id.insert(part.begin(), part.end());
  });
  for (const std::uint32_t at : chosen_) {
    const auto found = by_id.find(entries_[at].id);
    if (found != by_id.end()) keys_[at] = number_key(static_cast<double>(found->second));
  }
}

void QueueRoster::set_key(QueueId id, Listing::SortKey key) {
  while (entries_[chosen_.at(next_to_key_)].id != id) ++next_to_key_;
  keys_[chosen_[next_to_key_]] = std::move(key);
}

std::vector<QueueId> QueueRoster::ids() const {
  std::vector<QueueId> ids;
  ids.reserve(chosen_.size());
  for (const std::uint32_t at : chosen_) ids.push_back(entries_[at].id);
  return ids;
}

std::vector<QueueId> QueueRoster::ids_within(const Listing::Window& window, bool is_reversed) {
  const auto is_before = [&](std::uint32_t left_at, std::uint32_t right_at) {
    if (is_reversed) std::swap(left_at, right_at);
    if (!keys_.empty() && keys_[left_at] != keys_[right_at])
      return keys_[left_at] < keys_[right_at];
    const Entry& left = entries_[left_at];
    const Entry& right = entries_[right_at];
    if (sorts_by_name_)
      return std::pair(name_of(left), left.vhost) < std::pair(name_of(right), right.vhost);
    return std::pair(left.vhost, name_of(left)) < std::pair(right.vhost, name_of(right));
  };
  const auto first = static_cast<std::ptrdiff_t>(window.first);
  std::nth_element(chosen_.begin(), chosen_.begin() + static_cast<std::ptrdiff_t>(window.last),
                   chosen_.end(), is_before);
  chosen_.resize(window.last);
  std::nth_element(chosen_.begin(), chosen_.begin() + first, chosen_.end(), is_before);
  chosen_.erase(chosen_.begin(), chosen_.begin() + first);
  std::sort(chosen_.begin(), chosen_.end(), is_before);
  return ids();
}

}  // namespace warren::management
