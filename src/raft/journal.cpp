#include "raft/journal.h"

#include <fmt/core.h>

#include "base/codec.h"
#include "raft/records.h"

namespace warren::raft {
namespace {

constexpr FileFormat journal_format{.magic = "WRN-RAFT", .version = 1};
constexpr std::uint64_t journal_room_bytes = 16 << 10;

std::optional<Stored> replay(const std::vector<std::string_view>& payloads) {
  auto stored = decoded<Stored>(payloads.front());
  for (std::size_t i = 1; stored && i < payloads.size(); ++i) {
    auto amendment = decoded<Amendment>(payloads[i]);
    if (!amendment || !amend(*stored, std::move(*amendment))) return std::nullopt;
  }
  return stored;
}

}  // namespace

Result<Stored> Journal::read() {
  const auto contents = io::read_file(files_, path());
  WARREN_TRY(contents);
  const auto records = parse_records(journal_format, *contents, path());
  WARREN_TRY(records);
  auto stored = replay(records->payloads);
  if (!stored) return Error{fmt::format("{} is damaged: its records do not fit together", path())};
  used_bytes_ = records->intact_bytes;
  file_bytes_ = contents->size();
  return std::move(*stored);
}

Result<Stored> Journal::recover() {
  auto stored = read();
  WARREN_TRY(stored);
  WARREN_TRY(open_file());
  // A killed process may have left its last write, or its last rename, in the page cache.
  WARREN_TRY(file_->sync());
  WARREN_TRY(files_.sync_folder(folder_));
  std::string rest = seal_at(used_bytes_);
  rest.resize(file_bytes_ - used_bytes_);
  WARREN_TRY(file_->write(used_bytes_, rest));
  WARREN_TRY(file_->sync());
  return stored;
}

Status Journal::write(const Write& write) {
  if (const auto* stored = std::get_if<Stored>(&write)) return replace(*stored);
  return append(std::get<Amendment>(write));
}

Status Journal::open_file() {
  auto file = files_.open(path(), io::FileMode::existing);
  WARREN_TRY(file);
  file_ = std::move(*file);
  return {};
}

Status Journal::replace(const Stored& stored) {
  file_.reset();
  WARREN_TRY(replace_records(files_, folder_, file_name, journal_format, encoded(stored),
                             journal_room_bytes));
  WARREN_TRY(read());
  return open_file();
}

Status Journal::rewrite_with(const Amendment& amendment) {
  auto stored = read();
  WARREN_TRY(stored);
  if (!amend(*stored, amendment)) return Error{fmt::format("{} has changed on disk", path())};
  return replace(*stored);
}

Status Journal::append(const Amendment& amendment) {
  const std::string record = next_record(used_bytes_, encoded(amendment));
  const std::uint64_t end = used_bytes_ + record.size();
  const std::string seal = seal_at(end);
  if (!file_ || end + seal.size() > file_bytes_) return rewrite_with(amendment);
  WARREN_TRY(file_->write(used_bytes_, record));
  WARREN_TRY(file_->sync());
  WARREN_TRY(file_->write(end, seal));
  used_bytes_ = end;
  return {};
}

}  // namespace warren::raft
