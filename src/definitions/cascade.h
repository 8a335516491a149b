#pragma once

#include <map>
#include <set>
#include <vector>

#include "definitions/catalog.h"

namespace warren::definitions {

// Gathers what goes with a deletion: the bindings at either end, a delayed exchange's queue, and
// each auto-delete exchange that loses its last binding. Its arguments come from the catalog.
class Cascade {
 public:
  static Edit erasing(const Catalog& catalog, const Queue& queue);
  static Edit erasing(const Catalog& catalog, const Exchange& exchange);
  static Edit erasing(const Catalog& catalog, const BindingRecord& binding);

 private:
  explicit Cascade(const Catalog& catalog) : catalog_(catalog) {}
  void erase_binding(const BindingRecord& binding);
  void erase_bindings(const std::vector<const BindingRecord*>& bindings);
  void doom(const Exchange& exchange);
  Edit finish();

  const Catalog& catalog_;
  Edit edit_;
  std::set<const void*> erased_;
  std::map<const Exchange*, std::size_t> bindings_lost_;
  std::vector<const Exchange*> doomed_;  // A list, not recursion: a chain may be of any length.
};

}  // namespace warren::definitions
