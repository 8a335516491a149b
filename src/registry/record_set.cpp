#include "registry/record_set.h"

#include "base/check.h"
#include "base/codec.h"

namespace warren::registry {

definitions::Record decode_record(std::string_view bytes) {
  std::optional<definitions::Record> record = decoded<definitions::Record>(bytes);
  WARREN_CHECK(record);
  return std::move(*record);
}

definitions::Edit RecordSet::apply(const Revision& revision) {
  definitions::Edit edit;
  for (const IdRange& range : revision.removed) {
    ids_.remove(range);
    for (auto entry = records_.lower_bound(range.first);
         entry != records_.end() && entry->first < range.end(); entry = records_.erase(entry)) {
      edit.erased.push_back(decode_record(entry->second));
    }
  }
  for (const auto& [id, bytes] : revision.added) {
    ids_.add({id, 1});
    records_.emplace_hint(records_.end(), id, bytes);
    edit.put.push_back(decode_record(bytes));
  }
  return edit;
}

Revision RecordSet::difference_from(const IdSet& other) const {
  IdSet extra = other;
  extra.remove(ids_);
  IdSet missing = ids_;
  missing.remove(other);

  Revision revision{.removed = extra.ranges()};
  for (const IdRange& range : missing) {
    revision.added.insert(revision.added.end(), records_.lower_bound(range.first),
                          records_.lower_bound(range.end()));
  }
  return revision;
}

}  // namespace warren::registry
