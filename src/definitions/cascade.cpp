#include "definitions/cascade.h"

namespace warren::definitions {

Edit Cascade::erasing(const Catalog& catalog, const Queue& queue) {
  const QueueRecord& record = queue.record;
  Cascade cascade(catalog);
  cascade.edit_.erased.emplace_back(record);
  cascade.erase_bindings(catalog.bindings_to(record.vhost, ResourceKind::queue, record.name));
  return cascade.finish();
}

Edit Cascade::erasing(const Catalog& catalog, const Exchange& exchange) {
  Cascade cascade(catalog);
  cascade.doom(exchange);
  return cascade.finish();
}

Edit Cascade::erasing(const Catalog& catalog, const BindingRecord& binding) {
  Cascade cascade(catalog);
  cascade.erase_binding(binding);
  return cascade.finish();
}

void Cascade::erase_binding(const BindingRecord& binding) {
  if (!erased_.insert(&binding).second) return;
  edit_.erased.emplace_back(binding);
  const Exchange* source = catalog_.exchange(binding.vhost, binding.source);
  if (source != nullptr && source->record.auto_delete &&
      ++bindings_lost_[source] == catalog_.count_bindings_from(binding.vhost, binding.source)) {
    doom(*source);
  }
}

void Cascade::erase_bindings(const std::vector<const BindingRecord*>& bindings) {
  for (const BindingRecord* binding : bindings) erase_binding(*binding);
}

void Cascade::doom(const Exchange& exchange) {
  if (erased_.insert(&exchange).second) doomed_.push_back(&exchange);
}

Edit Cascade::finish() {
  while (!doomed_.empty()) {
    const ExchangeRecord& exchange = doomed_.back()->record;
    doomed_.pop_back();
    edit_.erased.emplace_back(exchange);
    if (const Queue* waiting = catalog_.delay_queue(exchange.vhost, exchange.name)) {
      edit_.erased.emplace_back(waiting->record);
    }
    erase_bindings(catalog_.bindings_from(exchange.vhost, exchange.name));
    erase_bindings(catalog_.bindings_to(exchange.vhost, ResourceKind::exchange, exchange.name));
  }
  return std::move(edit_);
}

}  // namespace warren::definitions
