#include "queue/publish_ledger.h"

#include "queue/marks.h"

namespace warren::queue {
namespace {

// Node ids are random, so adding the shard keeps gateways apart.
MarkKey refusal_key(io::Address from, Sequence sequence) {
  return mark_key(MarkKind::refusal, raw(from.node) + raw(from.shard), raw(sequence));
}

}  // namespace

PublishLedger::PublishLedger(const Marks& marks) {
  for_each_mark<Latest>(marks, MarkKind::publisher, [this](MarkKey key, Latest latest) {
    latest_[{NodeId{key.high}, static_cast<ShardIndex>(key.low)}] = latest;
  });
  for_each_mark<std::uint32_t>(marks, MarkKind::refusal, [this](MarkKey key, std::uint32_t count) {
    refusals_[key] = count;
  });
}

std::optional<std::uint32_t> PublishLedger::outcome(io::Address from, Incarnation incarnation,
                                                    const Publish& publish) const {
  const auto latest = latest_.find(from);
  if (latest == latest_.end() || latest->second.incarnation != incarnation ||
      latest->second.sequence < publish.sequence) {
    return std::nullopt;
  }
  const auto refusal = refusals_.find(refusal_key(from, publish.sequence));
  return refusal == refusals_.end() ? publish.publication.batch.count : refusal->second;
}

void PublishLedger::record(io::Address from, Incarnation incarnation, const Publish& publish,
                           std::uint32_t accepted, Change& change) {
  Latest& latest = latest_[from];
  const Sequence needed =
      latest.incarnation == incarnation ? publish.oldest_unanswered : Sequence{UINT64_MAX};
  for (auto old = refusals_.lower_bound(refusal_key(from, {}));
       old != refusals_.end() && old->first < refusal_key(from, needed);
       old = refusals_.erase(old)) {
    erase_mark(change, old->first);
  }

  if (accepted < publish.publication.batch.count) {
    refusals_[refusal_key(from, publish.sequence)] = accepted;
    set_mark(change, refusal_key(from, publish.sequence), accepted);
  }
  latest = {incarnation, publish.sequence};
  const bool is_transient = change.marked.empty() && !change.added.back().persistent;
  (is_transient ? change.noted : change.marked)
      .emplace_back(mark_key(MarkKind::publisher, raw(from.node), raw(from.shard)),
                    encoded(latest));
}

}  // namespace warren::queue
