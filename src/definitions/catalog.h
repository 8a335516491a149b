#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "definitions/queue_settings.h"
#include "definitions/records.h"
#include "routing/matcher.h"

namespace warren::definitions {

class Pattern;

struct Queue {
  Queue(QueueRecord declared, const QueueSettings& effective)
      : record(std::move(declared)), settings(effective) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  QueueRecord record;
  const QueueSettings& settings;  // Shared among queues. Copy it to keep it past an `apply`.
};

struct Exchange {
  ExchangeRecord record;
  std::string policy;                    // The name of the policy that applies, if any.
  std::optional<std::string> alternate;  // From the argument, or else the policy.
};

// What an edit did. Each list is sorted, and no queue is in two of them.
struct Effects {
  std::vector<QueueId> added_queues;
  std::vector<QueueId> removed_queues;
  std::vector<QueueId> changed_queues;  // Their settings differ now.
  bool access_changed = false;  // A vhost, user, permission, limit or parameter was touched.
  std::vector<std::pair<std::string, std::string>> removed_exchanges;  // Vhost and name.
};

// Where a message goes. Reuse one, and routing does not allocate.
struct Route {
  std::vector<QueueId> queues;  // Sorted and distinct.
  // Until the catalog's version changes, any message with the same keys goes the same way.
  bool depends_on_keys_only = true;
};

// A message's x-delay header if it is positive, cut to `duration_ms_max`.
std::optional<std::uint64_t> delay_ms_of(amqp::TableView headers);

// One shard's indexed copy of the definitions; even its const methods belong to that one thread.
// Lookups return null for what is missing, and every pointer lasts until the next `apply`.
class Catalog {
 public:
  Catalog();
  Catalog(Catalog&& other) noexcept;
  Catalog& operator=(Catalog&& other) noexcept;
  ~Catalog();

  // Erases by key, then puts; a put replaces any record with its key. A record may refer to one
  // that is missing: such a binding routes nothing until both of its ends exist.
  Effects apply(Edit edit);
  // Rises at each `apply`.
  std::uint64_t version() const { return version_; }

  const VhostRecord* vhost(std::string_view name) const;
  const UserRecord* user(std::string_view name) const;
  const PermissionRecord* permission(std::string_view user, std::string_view vhost) const;
  const TopicPermissionRecord* topic_permission(std::string_view user, std::string_view vhost,
                                                std::string_view exchange) const;
  const PolicyRecord* policy(std::string_view vhost, std::string_view name, bool is_operator) const;
  std::optional<std::uint64_t> limit(Limit limit, std::string_view holder) const;
  const GlobalParameterRecord* global_parameter(std::string_view name) const;
  // The default exchange is named "".
  const Exchange* exchange(std::string_view vhost, std::string_view name) const;
  const Queue* queue(std::string_view vhost, std::string_view name) const;
  const Queue* queue(QueueId id) const;
  // The hidden queue of an x-delayed-message exchange.
  const Queue* delay_queue(std::string_view vhost, std::string_view exchange) const;
  // By identity; the arguments must be sorted.
  const BindingRecord* binding(const BindingRecord& wanted) const;

  // Listings are in order of names.
  std::vector<const VhostRecord*> vhosts() const;
  std::vector<const UserRecord*> users() const;
  std::vector<const PermissionRecord*> permissions() const;
  std::vector<const TopicPermissionRecord*> topic_permissions() const;
  std::vector<const PolicyRecord*> policies(std::string_view vhost) const;  // Of both kinds.
  std::vector<const LimitRecord*> limits() const;
  std::vector<const GlobalParameterRecord*> global_parameters() const;
  std::vector<const Exchange*> exchanges(std::string_view vhost) const;
  std::vector<const Queue*> queues(std::string_view vhost) const;  // Without hidden queues.
  // The same in no order, which is much quicker.
  void for_each_queue(std::string_view vhost, const std::function<void(const Queue&)>& visit) const;
  // Without the default exchange's implicit bindings.
  std::vector<const BindingRecord*> bindings(std::string_view vhost) const;
  std::vector<const BindingRecord*> bindings_from(std::string_view vhost,
                                                  std::string_view exchange) const;
  std::vector<const BindingRecord*> bindings_to(std::string_view vhost, ResourceKind kind,
                                                std::string_view name) const;
  std::size_t count_bindings_from(std::string_view vhost, std::string_view exchange) const;
  std::size_t count_queues(std::string_view vhost) const;
  // Sorted, with hidden queues.
  std::vector<QueueId> queue_ids() const;
  // A copy of everything.
  std::vector<Record> records() const;
  // The same without queues and bindings, of which there may be very many.
  std::vector<Record> framework() const;

  // What a queue would get under today's policies.
  QueueSettings settings_for(const QueueRecord& queue) const;
  // A permission's pattern, compiled once; null if it is invalid. It lasts until the next call.
  const Pattern* pattern(std::string_view source) const;

  // Overwrites `out`. `from` must come from this catalog. A delayed exchange sends a message that
  // has a delay to its hidden queue.
  void route(const Exchange& from, const routing::Envelope& message, Route& out) const;
  // For a message that leaves the hidden queue of `from`: nothing delays it again.
  void route_released(const Exchange& from, const routing::Envelope& message, Route& out) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
  std::uint64_t version_ = 0;
};

}  // namespace warren::definitions
