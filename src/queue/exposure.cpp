#include "queue/exposure.h"

#include "queue/marks.h"
#include "replication/primary.h"

namespace warren::queue {
namespace {

// Without a value for an open queue. A queue that has never been opened has no mark.
using ExposureMark = std::optional<IdSet>;

ExposureMark exposure_in(const Marks& marks) {
  if (marks.contains(replication::outdated_mark)) return std::nullopt;
  ExposureMark found = IdSet();
  for_each_mark<ExposureMark>(marks, MarkKind::exposure,
                              [&](MarkKey /*key*/, const ExposureMark& mark) { found = mark; });
  return found;
}

}  // namespace

Exposure::Exposure(const Marks& marks) : is_outdated_(marks.contains(replication::outdated_mark)) {
  if (!exposure_in(marks)) opened_at_ = 1;
}

IdSet Exposure::inherited(const Marks& marks, const IdSet& live) {
  const ExposureMark mark = exposure_in(marks);
  return mark ? mark->intersection(live) : live;
}

void Exposure::open(replication::Index index, Change& change) {
  opened_at_ = index;
  set_mark(change, mark_key(MarkKind::exposure, {}), ExposureMark());
  change.needs_sync = true;
}

void Exposure::seal(const IdSet& handed_out, Change& change) {
  // A set too scattered for one mark is treated as "any message".
  constexpr std::size_t ranges_max = 10'000;
  opened_at_.reset();
  if (handed_out.range_count() > ranges_max) return;
  set_mark(change, mark_key(MarkKind::exposure, {}), ExposureMark(handed_out));
  if (std::exchange(is_outdated_, false)) erase_mark(change, replication::outdated_mark);
}

}  // namespace warren::queue
