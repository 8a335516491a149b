#include <fmt/core.h>

#include <map>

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

// A copy of the catalog that takes one edit after another, and then tells what they come to.
class Draft {
 public:
  explicit Draft(const Catalog& original) { catalog_.apply({.put = original.records()}); }

  // No policy depends on another, so those in a row are applied to the queues together.
  const Catalog& catalog_for(const Import::Change& change) {
    const bool is_policy = std::holds_alternative<SetPolicy>(change);
    const bool follows_policy = std::exchange(last_was_policy_, is_policy);
    if (!is_policy || !follows_policy) catalog_.apply(std::exchange(unapplied_, {}));
    return catalog_;
  }

  void add(Edit edit) {
    for (Record& record : edit.erased) {
      outcomes_.insert_or_assign(key_of(record), Outcome{record, false});
      unapplied_.erased.push_back(std::move(record));
    }
    for (Record& record : edit.put) {
      outcomes_.insert_or_assign(key_of(record), Outcome{record, true});
      unapplied_.put.push_back(std::move(record));
    }
  }

  Edit total() && {
    Edit edit;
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

  Catalog catalog_;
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
