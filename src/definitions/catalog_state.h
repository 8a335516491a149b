#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <compare>
#include <map>
#include <set>
#include <tuple>

#include "definitions/catalog.h"
#include "definitions/pattern.h"
#include "definitions/policy.h"
#include "routing/text_hash.h"

// The inside of a Catalog, for its own source files only.
namespace warren::definitions {

struct SharedSettings {
  QueueSettings settings;
  std::size_t queue_count = 0;
};
using SettingsPool = std::map<std::string, SharedSettings>;  // By their encoding.

struct QueueEntry {
  std::optional<Queue> queue;  // Always set; made anew in place to change its settings.
  SettingsPool::iterator shared;
};

// Hashes and compares entries by their names, so that an index needs no copy of those.
struct ByQueueName {
  using is_transparent = void;
  static std::string_view name(std::string_view text) { return text; }
  static std::string_view name(const QueueEntry* entry) { return entry->queue->record.name; }
  std::size_t operator()(const auto& key) const { return routing::TextHash()(name(key)); }
  bool operator()(const auto& left, const auto& right) const { return name(left) == name(right); }
};
using QueueIndex = boost::unordered_flat_set<QueueEntry*, ByQueueName, ByQueueName>;

struct Space;

struct ExchangeEntry : Exchange {
  const Space* space = nullptr;
  // Made for its first message: most catalogs route through few of their exchanges, or none.
  mutable std::unique_ptr<routing::Matcher> matcher;
  std::size_t binding_count = 0;
  mutable std::uint64_t last_route = 0;  // The route that last came here, to stop at cycles.
};

// What lies in one vhost. It exists while it holds anything, with or without a vhost record.
struct Space {
  QueueIndex queues;
  QueueIndex delay_queues;
  boost::unordered_flat_map<std::string_view, std::unique_ptr<ExchangeEntry>, routing::TextHash>
      exchanges;
  PolicySet policies;

  QueueIndex& index_for(const QueueRecord& queue) {
    return queue.type == QueueType::delayed ? delay_queues : queues;
  }
  ExchangeEntry* exchange(std::string_view name) const {
    const auto found = exchanges.find(name);
    return found == exchanges.end() ? nullptr : found->second.get();
  }
  QueueSettings settings_for(const QueueRecord& queue) const {
    return settings_of(queue, policies.for_queue(queue, false), policies.for_queue(queue, true));
  }
};

inline const Queue* find_queue(const QueueIndex& index, std::string_view name) {
  const auto found = index.find(name);
  return found == index.end() ? nullptr : &*(*found)->queue;
}

// Orders bindings by source.
struct BySource {
  using is_transparent = void;
  using Source = std::tuple<std::string_view, std::string_view>;

  static auto identity(const BindingRecord& binding) {
    return std::tie(binding.vhost, binding.source, binding.destination_kind, binding.destination,
                    binding.routing_key, binding.arguments);
  }
  bool operator()(const BindingRecord& left, const BindingRecord& right) const {
    return identity(left) < identity(right);
  }
  bool operator()(const BindingRecord& left, const Source& right) const {
    return Source(left.vhost, left.source) < right;
  }
};
using BindingMap = std::map<BindingRecord, routing::BindingId, BySource>;
using BindingEntry = BindingMap::value_type;

struct ByDestination {
  using is_transparent = void;
  using Destination = std::tuple<std::string_view, ResourceKind, std::string_view>;

  static Destination of(const BindingEntry* entry) {
    return {entry->first.vhost, entry->first.destination_kind, entry->first.destination};
  }
  bool operator()(const BindingEntry* left, const BindingEntry* right) const {
    const auto order = of(left) <=> of(right);
    return std::is_neq(order) ? std::is_lt(order) : BySource()(left->first, right->first);
  }
  bool operator()(const BindingEntry* left, const Destination& right) const {
    return of(left) < right;
  }
};

// Where a binding leads, so that routing looks up no names. Neither is set while it dangles.
struct Target {
  std::optional<QueueId> queue;
  const ExchangeEntry* exchange = nullptr;
};

struct Catalog::State {
  // Keys view their own records, which stay in place.
  using UserVhost = std::pair<std::string_view, std::string_view>;
  using UserVhostExchange = std::tuple<std::string_view, std::string_view, std::string_view>;
  using HolderLimit = std::pair<std::string_view, Limit>;
  template <class Key, class Value>
  using Records = std::map<Key, std::unique_ptr<const Value>>;

  Records<std::string_view, VhostRecord> vhosts;
  Records<std::string_view, UserRecord> users;
  Records<UserVhost, PermissionRecord> permissions;
  Records<UserVhostExchange, TopicPermissionRecord> topic_permissions;
  Records<HolderLimit, LimitRecord> limits;
  Records<std::string_view, GlobalParameterRecord> global_parameters;

  std::map<std::string, Space, std::less<>> spaces;
  boost::unordered_flat_map<QueueId, std::unique_ptr<QueueEntry>> queues;
  SettingsPool settings;

  BindingMap bindings;
  std::set<const BindingEntry*, ByDestination> bindings_by_destination;
  std::vector<Target> targets;  // By binding id.
  std::vector<routing::BindingId> free_binding_ids;

  std::map<std::string, Result<Pattern>, std::less<>> patterns;

  // Reused from one route to the next.
  std::uint64_t route_count = 0;
  std::vector<const ExchangeEntry*> exchanges_to_visit;
  std::vector<routing::BindingId> matched;

  class Editor;
  class Router;

  Space* space(std::string_view vhost) {
    const auto found = spaces.find(vhost);
    return found == spaces.end() ? nullptr : &found->second;
  }
  ExchangeEntry* exchange(std::string_view vhost, std::string_view name) {
    const Space* found = space(vhost);
    return found == nullptr ? nullptr : found->exchange(name);
  }

  routing::Matcher& matcher_of(const ExchangeEntry& exchange) const;

  void for_each_binding_from(std::string_view vhost, std::string_view source, auto visit) const {
    for (auto at = bindings.lower_bound(BySource::Source(vhost, source));
         at != bindings.end() && at->first.vhost == vhost && at->first.source == source; ++at) {
      visit(*at);
    }
  }
  void for_each_binding_to(const ByDestination::Destination& destination, auto visit) const {
    for (auto at = bindings_by_destination.lower_bound(destination);
         at != bindings_by_destination.end() && ByDestination::of(*at) == destination; ++at) {
      visit(**at);
    }
  }
};

}  // namespace warren::definitions
