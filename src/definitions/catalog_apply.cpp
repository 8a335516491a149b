#include <algorithm>

#include "base/codec.h"
#include "definitions/catalog_state.h"

namespace warren::definitions {

namespace {

std::unique_ptr<routing::Matcher> make_matcher(const ExchangeRecord& exchange) {
  switch (matching_type(exchange).value_or(ExchangeType::direct)) {
    case ExchangeType::fanout:
      return routing::make_fanout_matcher();
    case ExchangeType::topic:
      return routing::make_topic_matcher();
    case ExchangeType::headers:
      return routing::make_headers_matcher();
    case ExchangeType::consistent_hash:
      return routing::make_consistent_hash_matcher(exchange.arguments);
    case ExchangeType::direct:
    case ExchangeType::delayed:
      break;
  }
  return routing::make_direct_matcher();
}

void tell_matcher(routing::Matcher& matcher, const BindingEntry& entry, bool added) {
  const auto& [record, id] = entry;
  std::string destination(name_of(record.destination_kind));
  destination.append(" ").append(record.destination);
  const routing::Binding binding{id, record.routing_key, record.arguments, destination};
  if (added) {
    matcher.add(binding);
  } else {
    matcher.remove(binding);
  }
}

void apply_policy(const Space& space, Exchange& exchange) {
  const PolicyRecord* policy = space.policies.for_exchange(exchange.record.name);
  exchange.policy = policy != nullptr ? policy->name : "";
  exchange.alternate = exchange.record.arguments.find_string("alternate-exchange");
  if (!exchange.alternate && policy != nullptr) {
    exchange.alternate = policy->definition.find_string("alternate-exchange");
  }
}

}  // namespace

// Carries out one edit.
class Catalog::State::Editor {
 public:
  explicit Editor(State& state) : state_(state) {}

  Effects apply(Edit edit) {
    for (const Record& record : edit.erased) {
      std::visit([this](const auto& held) { this->erase(held); }, record);
    }
    // Policies go first, so that each new queue's settings are worked out only once.
    const auto others = std::stable_partition(
        edit.put.begin(), edit.put.end(),
        [](const Record& record) { return std::holds_alternative<PolicyRecord>(record); });
    put_all({edit.put.begin(), others});
    for (const std::string& vhost : policies_changed_in_) reapply_policies(space_of(vhost));
    put_all({others, edit.put.end()});

    drop_empty_spaces();
    return effects();
  }

 private:
  void put_all(std::span<Record> records) {
    for (Record& record : records) {
      std::visit([this](auto& held) { this->put(std::move(held)); }, record);
    }
  }

  // Where each kind of access record is filed, and under which key.
  auto place_of(const VhostRecord& vhost) {
    return std::pair(&state_.vhosts, std::string_view(vhost.name));
  }
  auto place_of(const UserRecord& user) {
    return std::pair(&state_.users, std::string_view(user.name));
  }
  auto place_of(const PermissionRecord& grant) {
    return std::pair(&state_.permissions, UserVhost(grant.user, grant.vhost));
  }
  auto place_of(const TopicPermissionRecord& grant) {
    return std::pair(&state_.topic_permissions,
                     UserVhostExchange(grant.user, grant.vhost, grant.exchange));
  }
  auto place_of(const LimitRecord& limit) {
    return std::pair(&state_.limits, HolderLimit(limit.holder, limit.limit));
  }
  auto place_of(const GlobalParameterRecord& parameter) {
    return std::pair(&state_.global_parameters, std::string_view(parameter.name));
  }

  template <class AccessRecord>
  void erase(const AccessRecord& record) {
    const auto [records, key] = place_of(record);
    records->erase(key);
    access_changed_ = true;
  }

  template <class AccessRecord>
  void put(AccessRecord record) {
    erase(record);
    auto held = std::make_unique<const AccessRecord>(std::move(record));
    const auto [records, key] = place_of(*held);
    records->emplace(key, std::move(held));
  }

  void erase(const PolicyRecord& policy) {
    space_of(policy.vhost).policies.erase(policy.name, policy.is_operator);
    policies_changed_in_.insert(policy.vhost);
  }

  void put(PolicyRecord policy) {
    policies_changed_in_.insert(policy.vhost);
    PolicySet& policies = space_of(policy.vhost).policies;
    policies.put(std::move(policy));
  }

  void reapply_policies(Space& space) {
    for (const auto& [name, exchange] : space.exchanges) apply_policy(space, *exchange);
    for (QueueEntry* entry : space.queues) {
      QueueSettings settings = space.settings_for(entry->queue->record);
      if (settings == entry->queue->settings) continue;
      QueueRecord record = std::move(entry->queue->record);
      vacate(*entry, record.id);
      occupy(*entry, std::move(record), std::move(settings));
    }
  }

  void erase(const ExchangeRecord& exchange) {
    if (space_of(exchange.vhost).exchanges.erase(exchange.name) == 0) return;
    removed_exchanges_.emplace(exchange.vhost, exchange.name);
    retarget({exchange.vhost, ResourceKind::exchange, exchange.name}, {});
  }

  void put(ExchangeRecord record) {
    erase(record);
    Space& space = space_of(record.vhost);
    auto entry = std::make_unique<ExchangeEntry>();
    entry->record = std::move(record);
    entry->space = &space;
    apply_policy(space, *entry);

    const std::string_view vhost = entry->record.vhost;
    const std::string_view name = entry->record.name;
    state_.for_each_binding_from(vhost, name,
                                 [&](const BindingEntry& /*binding*/) { ++entry->binding_count; });
    retarget({vhost, ResourceKind::exchange, name}, {.exchange = entry.get()});
    space.exchanges.emplace(name, std::move(entry));
  }

  void erase(const QueueRecord& queue) {
    QueueIndex& index = space_of(queue.vhost).index_for(queue);
    const auto found = index.find(std::string_view(queue.name));
    if (found == index.end()) return;
    QueueEntry& entry = **found;
    const QueueId id = entry.queue->record.id;
    index.erase(found);
    retarget(queue, {});
    vacate(entry, id);
    state_.queues.erase(id);
  }

  void put(QueueRecord queue) {
    erase(queue);
    if (const auto same_id = state_.queues.find(queue.id); same_id != state_.queues.end()) {
      erase(QueueRecord(same_id->second->queue->record));
    }
    settings_before_.try_emplace(queue.id);
    retarget(queue, {.queue = queue.id});

    Space& space = space_of(queue.vhost);
    QueueEntry& entry = *(state_.queues[queue.id] = std::make_unique<QueueEntry>());
    QueueSettings settings = space.settings_for(queue);
    occupy(entry, std::move(queue), std::move(settings));
    space.index_for(entry.queue->record).insert(&entry);
  }

  void occupy(QueueEntry& entry, QueueRecord record, QueueSettings settings) {
    entry.shared = state_.settings.try_emplace(encoded(settings)).first;
    SharedSettings& shared = entry.shared->second;
    if (shared.queue_count++ == 0) shared.settings = std::move(settings);
    entry.queue.emplace(std::move(record), shared.settings);
  }

  void vacate(QueueEntry& entry, QueueId id) {
    settings_before_.try_emplace(id, entry.shared->first);
    entry.queue.reset();
    if (--entry.shared->second.queue_count == 0) state_.settings.erase(entry.shared);
  }

  void erase(const BindingRecord& binding) {
    const auto found = state_.bindings.find(binding);
    if (found != state_.bindings.end()) unbind(found);
  }

  // Returns the next binding.
  BindingMap::iterator unbind(BindingMap::iterator found) {
    const BindingRecord& binding = found->first;
    if (ExchangeEntry* source = state_.exchange(binding.vhost, binding.source)) {
      --source->binding_count;
      if (source->matcher) tell_matcher(*source->matcher, *found, false);
    }
    state_.free_binding_ids.push_back(found->second);
    state_.bindings_by_destination.erase(&*found);
    return state_.bindings.erase(found);
  }

  void put(BindingRecord record) {
    auto place = state_.bindings.lower_bound(record);
    if (place != state_.bindings.end() && !BySource()(record, place->first)) place = unbind(place);
    const routing::BindingId id = new_binding_id();
    state_.targets[raw(id)] = target_of(record);
    const BindingEntry& entry = *state_.bindings.emplace_hint(place, std::move(record), id);
    state_.bindings_by_destination.insert(&entry);
    if (ExchangeEntry* source = state_.exchange(entry.first.vhost, entry.first.source)) {
      ++source->binding_count;
      if (source->matcher) tell_matcher(*source->matcher, entry, true);
    }
  }

  routing::BindingId new_binding_id() {
    if (state_.free_binding_ids.empty()) {
      state_.targets.emplace_back();
      return static_cast<routing::BindingId>(state_.targets.size() - 1);
    }
    const routing::BindingId id = state_.free_binding_ids.back();
    state_.free_binding_ids.pop_back();
    return id;
  }

  Target target_of(const BindingRecord& binding) {
    const Space& space = space_of(binding.vhost);
    if (binding.destination_kind == ResourceKind::exchange) {
      return {.exchange = space.exchange(binding.destination)};
    }
    const Queue* queue = find_queue(space.queues, binding.destination);
    return queue != nullptr ? Target{.queue = queue->record.id} : Target{};
  }

  void retarget(const ByDestination::Destination& destination, const Target& target) {
    state_.for_each_binding_to(destination, [&](const BindingEntry& binding) {
      state_.targets[raw(binding.second)] = target;
    });
  }

  void retarget(const QueueRecord& queue, const Target& target) {
    if (queue.type == QueueType::delayed) return;
    retarget(ByDestination::Destination(queue.vhost, ResourceKind::queue, queue.name), target);
  }

  Space& space_of(const std::string& vhost) {
    spaces_touched_.insert(vhost);
    return state_.spaces[vhost];
  }

  void drop_empty_spaces() {
    for (const std::string& vhost : spaces_touched_) {
      const Space& space = state_.spaces[vhost];
      if (space.queues.empty() && space.delay_queues.empty() && space.exchanges.empty() &&
          space.policies.empty()) {
        state_.spaces.erase(vhost);
      }
    }
  }

  Effects effects() const {
    Effects effects{.access_changed = access_changed_};
    effects.removed_exchanges.assign(removed_exchanges_.begin(), removed_exchanges_.end());
    for (const auto& [id, before] : settings_before_) {
      const auto now = state_.queues.find(id);
      if (now == state_.queues.end()) {
        if (before) effects.removed_queues.push_back(id);
      } else if (!before) {
        effects.added_queues.push_back(id);
      } else if (*before != now->second->shared->first) {
        effects.changed_queues.push_back(id);
      }
    }
    return effects;
  }

  State& state_;
  // For each queue touched, its encoded settings before the edit, if it existed.
  std::map<QueueId, std::optional<std::string>> settings_before_;
  std::set<std::string> policies_changed_in_;
  std::set<std::string> spaces_touched_;
  std::set<std::pair<std::string, std::string>> removed_exchanges_;
  bool access_changed_ = false;
};

routing::Matcher& Catalog::State::matcher_of(const ExchangeEntry& exchange) const {
  if (!exchange.matcher) [[unlikely]] {
    exchange.matcher = make_matcher(exchange.record);
    for_each_binding_from(exchange.record.vhost, exchange.record.name, [&](const auto& binding) {
      tell_matcher(*exchange.matcher, binding, true);
    });
  }
  return *exchange.matcher;
}

Effects Catalog::apply(Edit edit) {
  ++version_;
  return State::Editor(*state_).apply(std::move(edit));
}

}  // namespace warren::definitions
