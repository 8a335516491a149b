#include "storage/survey.h"

namespace warren::storage {
namespace {

constexpr std::size_t merged_spans_min = 8;
constexpr Duration spared_duration = 2s;

// Chooses the newest spans of each row of small ones, if there are enough and none of them is over
// a quarter of their sum. So a message's span grows fourfold each time that it is copied.
std::vector<bool> choose_merges(const std::vector<const SpanMap::Entry*>& spans,
                                const Sizes& sizes) {
  std::vector<bool> chosen(spans.size());
  for (std::size_t end = spans.size(); end > 0;) {
    std::size_t start = end;
    std::size_t merge_start = end;
    std::uint64_t sum_bytes = 0;
    std::uint64_t largest_bytes = 0;
    while (start > 0 && spans[start - 1]->kept_bytes() < sizes.small_span_bytes &&
           same_lane_and_epoch(spans[start - 1]->ids().first, spans[end - 1]->ids().first)) {
      --start;
      sum_bytes += spans[start]->kept_bytes();
      largest_bytes = std::max(largest_bytes, spans[start]->kept_bytes());
      if (end - start >= merged_spans_min && largest_bytes <= sum_bytes / 4) merge_start = start;
    }
    for (std::size_t index = merge_start; index < end; ++index) chosen[index] = true;
    end = std::min(start, end - 1);
  }
  return chosen;
}

}  // namespace

Survey::Survey(Inventory& inventory, Instant now) : inventory_(inventory) {
  for (auto& [id, log] : inventory.logs) {
    log.recount_spans();
    for (const Tier tier : {Tier::stored, Tier::spilled}) {
      for (const auto& [first, entry] : log.spans(tier).entries()) {
        kept_bytes_[entry.span.extent.file] += entry.kept_bytes();
      }
    }
  }
  for (auto& [number, file] : inventory.files) judge(number, file, now);
}

void Survey::judge(FileNumber number, Inventory::File& file, Instant now) {
  const auto kept = kept_bytes_.find(number);
  if (kept == kept_bytes_.end() || kept->second >= file.bytes / 3) return;
  if (kept->second < file.kept_bytes - file.kept_bytes / 16) {
    file.kept_bytes = kept->second;
    file.spared_until = now + spared_duration;
  }
  if (now < file.spared_until) {
    spares_files_ = true;
  } else {
    worth_copying_.insert(number);
  }
}

std::vector<FileNumber> Survey::dead_files() const {
  std::vector<FileNumber> dead;
  for (const auto& [number, file] : inventory_.files) {
    if (!kept_bytes_.contains(number)) dead.push_back(number);
  }
  return dead;
}

Compaction Survey::plan_compaction(Tier tier) const {
  Compaction compaction(inventory_.folder, inventory_.destination(tier));
  std::vector<const SpanMap::Entry*> spans;
  for (const auto& [id, log] : inventory_.logs) {
    spans.clear();
    for (const auto& [first, entry] : log.spans(tier).entries()) spans.push_back(&entry);
    const std::vector<bool> merged = choose_merges(spans, inventory_.sizes);
    for (std::size_t index = 0; index < spans.size(); ++index) {
      if (!merged[index] && !worth_copying_.contains(spans[index]->span.extent.file)) continue;
      compaction.add(log, *spans[index]);
      if (compaction.full()) return compaction;
    }
  }
  return compaction;
}

}  // namespace warren::storage
