#include "raft/journal.h"

#include <fmt/core.h>

#include "base/codec.h"
#include "raft/records.h"

namespace warren::raft {
namespace {

constexpr FileFormat journal_format{.magic = "WRN-RAFT", .version = 1};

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
  file_bytes_ = records->intact_bytes;
  return std::move(*stored);
}

Result<Stored> Journal::recover() {
  auto stored = read();
  WARREN_TRY(stored);
  WARREN_TRY(open_file());
  WARREN_TRY(file_->truncate(file_bytes_));
  // A killed process may have left its last write, or its last rename, in the page cache.
  WARREN_TRY(file_->sync());
  WARREN_TRY(files_.sync_folder(folder_));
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
  const std::string contents = first_record(journal_format, encoded(stored));
  WARREN_TRY(io::replace_file(files_, folder_, file_name, contents));
  file_bytes_ = contents.size();
  return open_file();
}

Status Journal::append(const Amendment& amendment) {
  WARREN_CHECK(file_);
  const std::string record = next_record(file_bytes_, encoded(amendment));
  WARREN_TRY(file_->write(file_bytes_, record));
  file_bytes_ += record.size();
  return file_->sync();
}

}  // namespace warren::raft
