#include <fmt/core.h>

#include <map>
#include <set>

#include "definitions/planning.h"

namespace warren::definitions {

namespace {

// As in RabbitMQ, an import leaves a queue or exchange that exists as it is.
bool exists_already(const Catalog& catalog, const Import::Change& change) {
  if (const auto* queue = std::get_if<DeclareQueue>(&change)) {
    return catalog.queue(queue->vhost, queue->name) != nullptr;
  }
  const auto* exchange = std::get_if<DeclareExchange>(&change);
  return exchange != nullptr && catalog.exchange(exchange->vhost, exchange->name) != nullptr;
}

// A copy of the catalog that takes one edit after another, and then tells what they come to. It has
// only the queues that the edits depend on, and no bindings, on which none does. So an import costs
// what it holds, however much there is already.
class Draft {
 public:
  explicit Draft(const Catalog& original) : original_(original) {
    catalog_.apply({.put = original.framework()});
  }

  // No policy depends on another, so those in a row are applied to the queues together.
  const Catalog& catalog_for(const Import::Change& change) {
    const bool is_policy = std::holds_alternative<SetPolicy>(change);
    const bool follows_policy = std::exchange(last_was_policy_, is_policy);
    if (!is_policy || !follows_policy) apply_edits();
    if (const auto* queue = std::get_if<DeclareQueue>(&change)) {
      copy_queues_if_limited(queue->vhost);
      copy_queue(queue->vhost, queue->name);
    } else if (const auto* bind = std::get_if<Bind>(&change)) {
      copy_queue(bind->binding.vhost, bind->binding.destination);
    }
    return catalog_;
  }

  void add(Edit edit) {
    for (Record& record : edit.erased) {
      outcomes_.insert_or_assign(key_of(record), Outcome{record, false});
      unapplied_.erased.push_back(std::move(record));
    }
    for (Record& record : edit.put) {
      if (const auto* binding = std::get_if<BindingRecord>(&record)) {
        const BindingRecord* current = original_.binding(*binding);
        if (current != nullptr && *current == *binding) continue;
        std::string key = key_of(record);
        outcomes_.insert_or_assign(std::move(key), Outcome{std::move(record), true});
        continue;
      }
      outcomes_.insert_or_assign(key_of(record), Outcome{record, true});
      unapplied_.put.push_back(std::move(record));
    }
  }

  Edit total() && {
    Edit edit;
    edit.put.reserve(outcomes_.size());
    for (auto& [key, outcome] : outcomes_) {
      (outcome.is_put ? edit.put : edit.erased).push_back(std::move(outcome.record));
    }
    return edit;
  }

 private:
  struct Outcome {
    Record record;
    bool is_put = false;
  };

  void apply_edits() {
    if (!unapplied_.empty()) catalog_.apply(std::exchange(unapplied_, {}));
  }

  void copy_queue(const std::string& vhost, std::string_view spelling) {
    const std::string name = without_line_breaks(spelling);
    const Queue* queue = original_.queue(vhost, name);
    if (queue != nullptr && catalog_.queue(vhost, name) == nullptr) {
      catalog_.apply({.put = {queue->record}});
    }
  }

  void copy_queues_if_limited(const std::string& vhost) {
    if (!catalog_.limit(Limit::vhost_queues, vhost) || !copied_vhosts_.insert(vhost).second) return;
    original_.for_each_queue(vhost,
                             [&](const Queue& queue) { copy_queue(vhost, queue.record.name); });
  }

  const Catalog& original_;
  Catalog catalog_;
  std::set<std::string> copied_vhosts_;
  Edit unapplied_;
  bool last_was_policy_ = false;
  std::map<std::string, Outcome> outcomes_;
};

}  // namespace

Planner::Plan Planner::operator()(const Import& request) const {
  Draft draft(catalog_);
  for (const Import::Entry& entry : request.entries) {
    const Catalog& catalog = draft.catalog_for(entry.change);
    if (exists_already(catalog, entry.change)) continue;
    Plan edit = std::visit(Planner(catalog, context_), entry.change);
    if (!edit) return precondition_failed(fmt::format("{}: {}", entry.label, edit.error().text));
    draft.add(std::move(*edit));
  }
  return std::move(draft).total();
}

}  // namespace warren::definitions
