#include "storage/relocation.h"

namespace warren::storage {

Eviction::Eviction(Inventory& inventory, Shelf shelf, std::uint64_t stamp_end,
                   std::uint64_t bytes_min)
    : shelf_(shelf),
      stamp_end_(stamp_end),
      destination_(inventory.destination(shelf == Shelf::logged ? Tier::stored : Tier::spilled)) {
  std::uint64_t bytes = 0;
  for (const Resident& resident : inventory.memory.on(shelf)) {
    if (resident.stamp >= stamp_end_ && bytes >= bytes_min) break;
    stamp_end_ = std::max(stamp_end_, resident.stamp + 1);
    bytes += resident.cost_bytes();
    Run rest = resident.run;
    resident.owner->for_each_kept(resident.ids(), destination_.tier, [&](IdRange ids) {
      runs_[resident.owner->key().id].push_back(cut_out(rest, ids));
    });
  }
}

Status Eviction::run(io::FileSystem& files) {
  auto written = write_message_files(files, destination_, std::move(runs_));
  WARREN_TRY(written);
  written_ = std::move(*written);
  return {};
}

void Eviction::finish(Inventory& inventory) {
  inventory.add_files(written_);
  // What these residents keep now was written: a message that came back since has a later stamp.
  Memory::List& shelf = inventory.memory.on(shelf_);
  while (!shelf.empty() && shelf.front().stamp < stamp_end_) {
    Resident& resident = shelf.front();
    Contents& log = *resident.owner;
    log.for_each_kept(resident.ids(), destination_.tier, [&](IdRange ids) {
      log.spans(destination_.tier).place(ids, written_.extents.at(log.key().id));
    });
    if (log.is_read_soon(resident.run, inventory.sizes.read_ahead_bytes)) {
      inventory.memory.reshelve(resident, Shelf::cached);
    } else {
      log.residents().erase(resident);
    }
  }
}

void Compaction::add(const Contents& log, const SpanMap::Entry& entry) {
  Source& source = sources_.emplace_back(Source{log.key(), entry.span});
  log.for_each_kept(entry.ids(), destination_.tier, [&](IdRange ids) { source.wanted.add(ids); });
  bytes_ += entry.kept_bytes();
}

Status Compaction::run(io::FileSystem& files) {
  RunsByLog runs;
  for (Source& source : sources_) WARREN_TRY(gather(files, source, runs));
  auto written = write_message_files(files, destination_, std::move(runs));
  WARREN_TRY(written);
  written_ = std::move(*written);
  return {};
}

Status Compaction::gather(io::FileSystem& files, Source& source, RunsByLog& runs) const {
  auto reader = ExtentReader::open(files, source_folder_, source.span.extent);
  WARREN_TRY(reader);
  // Block by block, so that those with nothing wanted are never read.
  MessageId from = source.span.ids.first;
  while (const auto next = source.wanted.first_from(from)) {
    auto found = reader->read(between(next->first, source.span.ids.end()), 0);
    WARREN_TRY(found);
    for (Run& rest : found->runs) {
      source.wanted.for_each_within(rest.ids(), [&](IdRange ids) {
        unpin(runs[source.log.id].emplace_back(cut_out(rest, ids)));
        source.wanted.remove(ids);
      });
    }
    from = found->searched.end();
  }
  return {};
}

std::vector<Loss> Compaction::finish(Inventory& inventory) {
  inventory.add_files(written_);
  std::vector<Loss> losses;
  for (const Source& source : sources_) {
    Contents* log = inventory.find(source.log);
    if (log == nullptr) continue;
    IdSet lost = log->lost_among(source.wanted, destination_.tier, source.span.extent);
    if (!lost.empty()) losses.push_back({source.log, std::move(lost)});
    SpanMap& spans = log->spans(destination_.tier);
    const auto extent = written_.extents.find(source.log.id);
    if (extent != written_.extents.end()) {
      spans.place(source.span.ids, extent->second);
    } else {
      spans.erase(source.span.ids);
    }
  }
  return losses;
}

}  // namespace warren::storage
