#include "definitions/catalog.h"

#include <algorithm>

#include "definitions/catalog_state.h"

namespace warren::definitions {

namespace {

constexpr std::size_t cached_patterns_max = 4096;

template <class Key, class Value>
const Value* find_record(const std::map<Key, std::unique_ptr<const Value>>& records,
                         const std::type_identity_t<Key>& key) {
  const auto found = records.find(key);
  return found == records.end() ? nullptr : found->second.get();
}

template <class Key, class Value>
std::vector<const Value*> list_records(const std::map<Key, std::unique_ptr<const Value>>& records) {
  std::vector<const Value*> listed;
  listed.reserve(records.size());
  for (const auto& [key, record] : records) listed.push_back(record.get());
  return listed;
}

template <class Named>
void sort_by_name(std::vector<const Named*>& items) {
  std::sort(items.begin(), items.end(), [](const Named* left, const Named* right) {
    return left->record.name < right->record.name;
  });
}

}  // namespace

Catalog::Catalog() : state_(std::make_unique<State>()) {}
Catalog::Catalog(Catalog&& other) noexcept = default;
Catalog& Catalog::operator=(Catalog&& other) noexcept = default;
Catalog::~Catalog() = default;

const VhostRecord* Catalog::vhost(std::string_view name) const {
  return find_record(state_->vhosts, name);
}

const UserRecord* Catalog::user(std::string_view name) const {
  return find_record(state_->users, name);
}

const PermissionRecord* Catalog::permission(std::string_view user, std::string_view vhost) const {
  return find_record(state_->permissions, {user, vhost});
}

const TopicPermissionRecord* Catalog::topic_permission(std::string_view user,
                                                       std::string_view vhost,
                                                       std::string_view exchange) const {
  return find_record(state_->topic_permissions, {user, vhost, exchange});
}

const PolicyRecord* Catalog::policy(std::string_view vhost, std::string_view name,
                                    bool is_operator) const {
  const Space* space = state_->space(vhost);
  return space == nullptr ? nullptr : space->policies.find(name, is_operator);
}

std::optional<std::uint64_t> Catalog::limit(Limit limit, std::string_view holder) const {
  const LimitRecord* record = find_record(state_->limits, {holder, limit});
  return record == nullptr ? std::nullopt : std::optional(record->most);
}

const GlobalParameterRecord* Catalog::global_parameter(std::string_view name) const {
  return find_record(state_->global_parameters, name);
}

const Exchange* Catalog::exchange(std::string_view vhost, std::string_view name) const {
  return state_->exchange(vhost, name);
}

const Queue* Catalog::queue(std::string_view vhost, std::string_view name) const {
  const Space* space = state_->space(vhost);
  return space == nullptr ? nullptr : find_queue(space->queues, name);
}

const Queue* Catalog::queue(QueueId id) const {
  const auto found = state_->queues.find(id);
  return found == state_->queues.end() ? nullptr : &*found->second->queue;
}

const Queue* Catalog::delay_queue(std::string_view vhost, std::string_view exchange) const {
  const Space* space = state_->space(vhost);
  return space == nullptr ? nullptr : find_queue(space->delay_queues, exchange);
}

const BindingRecord* Catalog::binding(const BindingRecord& wanted) const {
  const auto found = state_->bindings.find(wanted);
  return found == state_->bindings.end() ? nullptr : &found->first;
}

std::vector<const VhostRecord*> Catalog::vhosts() const {
  return list_records(state_->vhosts);
}

std::vector<const UserRecord*> Catalog::users() const {
  return list_records(state_->users);
}

std::vector<const PermissionRecord*> Catalog::permissions() const {
  return list_records(state_->permissions);
}

std::vector<const TopicPermissionRecord*> Catalog::topic_permissions() const {
  return list_records(state_->topic_permissions);
}

std::vector<const PolicyRecord*> Catalog::policies(std::string_view vhost) const {
  const Space* space = state_->space(vhost);
  return space == nullptr ? std::vector<const PolicyRecord*>() : space->policies.list();
}

std::vector<const LimitRecord*> Catalog::limits() const {
  return list_records(state_->limits);
}

std::vector<const GlobalParameterRecord*> Catalog::global_parameters() const {
  return list_records(state_->global_parameters);
}

std::vector<const Exchange*> Catalog::exchanges(std::string_view vhost) const {
  std::vector<const Exchange*> listed;
  if (const Space* space = state_->space(vhost)) {
    for (const auto& [name, entry] : space->exchanges) listed.push_back(entry.get());
  }
  sort_by_name(listed);
  return listed;
}

std::vector<const Queue*> Catalog::queues(std::string_view vhost) const {
  std::vector<const Queue*> listed;
  for_each_queue(vhost, [&](const Queue& queue) { listed.push_back(&queue); });
  sort_by_name(listed);
  return listed;
}

void Catalog::for_each_queue(std::string_view vhost,
                             const std::function<void(const Queue&)>& visit) const {
  if (const Space* space = state_->space(vhost)) {
    for (const QueueEntry* entry : space->queues) visit(*entry->queue);
  }
}

std::vector<const BindingRecord*> Catalog::bindings(std::string_view vhost) const {
  std::vector<const BindingRecord*> listed;
  for (auto at = state_->bindings.lower_bound(BySource::Source(vhost, ""));
       at != state_->bindings.end() && at->first.vhost == vhost; ++at) {
    listed.push_back(&at->first);
  }
  return listed;
}

std::vector<const BindingRecord*> Catalog::bindings_from(std::string_view vhost,
                                                         std::string_view exchange) const {
  std::vector<const BindingRecord*> listed;
  state_->for_each_binding_from(vhost, exchange,
                                [&](const BindingEntry& entry) { listed.push_back(&entry.first); });
  return listed;
}

std::vector<const BindingRecord*> Catalog::bindings_to(std::string_view vhost, ResourceKind kind,
                                                       std::string_view name) const {
  std::vector<const BindingRecord*> listed;
  state_->for_each_binding_to({vhost, kind, name},
                              [&](const BindingEntry& entry) { listed.push_back(&entry.first); });
  return listed;
}

std::size_t Catalog::count_bindings_from(std::string_view vhost, std::string_view exchange) const {
  const ExchangeEntry* entry = state_->exchange(vhost, exchange);
  return entry == nullptr ? 0 : entry->binding_count;
}

std::size_t Catalog::count_queues(std::string_view vhost) const {
  const Space* space = state_->space(vhost);
  return space == nullptr ? 0 : space->queues.size();
}

std::vector<QueueId> Catalog::queue_ids() const {
  std::vector<QueueId> ids;
  ids.reserve(state_->queues.size());
  for (const auto& [id, entry] : state_->queues) ids.push_back(id);
  std::sort(ids.begin(), ids.end());
  return ids;
}

std::vector<Record> Catalog::framework() const {
  std::vector<Record> all;
  const auto add = [&](const auto& listed) {
    for (const auto* record : listed) all.emplace_back(*record);
  };
  add(vhosts());
  add(users());
  add(permissions());
  add(topic_permissions());
  add(limits());
  add(global_parameters());
  for (const auto& [vhost, space] : state_->spaces) {
    add(space.policies.list());
    for (const Exchange* listed : exchanges(vhost)) all.emplace_back(listed->record);
  }
  return all;
}

std::vector<Record> Catalog::records() const {
  std::vector<Record> all = framework();
  for (const QueueId id : queue_ids()) all.emplace_back(queue(id)->record);
  for (const auto& [record, id] : state_->bindings) all.emplace_back(record);
  return all;
}

QueueSettings Catalog::settings_for(const QueueRecord& queue) const {
  const Space* space = state_->space(queue.vhost);
  return space == nullptr ? settings_of(queue, nullptr, nullptr) : space->settings_for(queue);
}

const Pattern* Catalog::pattern(std::string_view source) const {
  auto& patterns = state_->patterns;
  auto found = patterns.find(source);
  if (found == patterns.end()) {
    if (patterns.size() == cached_patterns_max) patterns.clear();
    found = patterns.emplace(source, Pattern::compile(source)).first;
  }
  return found->second ? &*found->second : nullptr;
}

}  // namespace warren::definitions
