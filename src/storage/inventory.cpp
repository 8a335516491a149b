#include "storage/inventory.h"

#include <algorithm>

namespace warren::storage {

Contents* Inventory::find(LogId id) {
  const auto log = logs.find(id);
  return log != logs.end() ? &log->second : nullptr;
}

Contents* Inventory::find(LogKey key) {
  Contents* log = find(key.id);
  return log != nullptr && log->key() == key ? log : nullptr;
}

Contents& Inventory::create(LogId id, bool durable) {
  logs.erase(id);
  return logs.try_emplace(id, LogKey{id, ++instances}, durable, memory).first->second;
}

Destination Inventory::destination(Tier tier) const {
  const auto backlog_count = std::count_if(logs.begin(), logs.end(),
                                           [](const auto& log) { return log.second.has_spans(); });
  return {folder, next_file, tier, sizes, static_cast<std::uint64_t>(backlog_count)};
}

void Inventory::add_files(const Written& written) {
  for (const auto& [number, bytes] : written.file_bytes) {
    files[number] = {.bytes = bytes};
    next_file = number + 1;
  }
}

Checkpoint Inventory::checkpoint(const WalTail& tail) {
  Checkpoint checkpoint{tail, logs_in_doubt, first_own_file};
  checkpoint.is_final = is_final;
  for (auto& [id, log] : logs) describe(log, checkpoint);
  return checkpoint;
}

void Inventory::describe(Contents& log, Checkpoint& checkpoint) const {
  if (log.birth() == 0) return;
  log.recount_spans();
  checkpoint.logs.push_back(log.image());
  for (const Span& span : checkpoint.logs.back().spans) {
    checkpoint.file_bytes[span.extent.file] = files.at(span.extent.file).bytes;
  }
}

void Inventory::note_writing(const Checkpoint& checkpoint) {
  for (const auto& [number, bytes] : checkpoint.file_bytes) files.at(number).in_checkpoint = true;
}

void Inventory::note_written(const Checkpoint& checkpoint) {
  for (auto& [number, file] : files) file.in_checkpoint = checkpoint.file_bytes.contains(number);
}

}  // namespace warren::storage
