#include "raft/records.h"

#include <fmt/core.h>

#include <limits>
#include <optional>
#include <tuple>

#include "base/checksum.h"
#include "io/trouble.h"

namespace warren::raft {
namespace {

using io::append_word;
using io::word_at;
using io::word_bytes;

// The preamble, and the size of the file.
constexpr std::size_t file_header_bytes = io::preamble_bytes + word_bytes;
// The payload's size, the payload's checksum, and a checksum of those two.
constexpr std::size_t record_header_bytes = 3 * word_bytes;

// Seeded with the record's position, so that a record is valid only where it was written.
std::uint32_t header_checksum(std::string_view header, std::uint64_t position) {
  return checksum(header.substr(0, 2 * word_bytes), static_cast<std::uint32_t>(position));
}

std::optional<std::string_view> payload_at(std::string_view file, std::size_t position) {
  const std::string_view record = file.substr(position);
  if (record.size() < record_header_bytes) return std::nullopt;
  if (word_at(record, 2 * word_bytes) != header_checksum(record, position)) return std::nullopt;
  const std::uint32_t size = word_at(record, 0);
  const std::string_view payload = record.substr(record_header_bytes, size);
  if (payload.size() != size || checksum(payload) != word_at(record, word_bytes)) {
    return std::nullopt;
  }
  return payload;
}

bool has_record_after(std::string_view file, std::size_t position) {
  const std::size_t zeros_from = file.find_last_not_of('\0') + 1;
  while (++position < zeros_from) {
    if (payload_at(file, position)) return true;
  }
  return false;
}

// Returns the size that it has then.
Result<std::uint64_t> make_room(io::File& file, std::uint64_t needed_bytes,
                                std::uint64_t wanted_bytes) {
  const Status resized = file.truncate(wanted_bytes);
  if (resized) return wanted_bytes;
  auto size = file.size();
  if (io::is_shortage(resized.error()) && size && *size >= needed_bytes) return size;
  return resized.error();
}

}  // namespace

Status replace_records(io::FileSystem& files, const std::string& folder, const std::string& name,
                       const FileFormat& format, std::string_view payload,
                       std::uint64_t room_bytes) {
  const std::string path = folder + "/" + name;
  const std::string spare_path = path + ".new";
  const std::string record = next_record(file_header_bytes, payload);
  const std::uint64_t used_bytes = file_header_bytes + record.size() + record_header_bytes;
  const auto draft = files.open(spare_path, io::FileMode::create);
  WARREN_TRY(draft);
  const auto size = make_room(**draft, used_bytes, 2 * used_bytes + room_bytes);
  WARREN_TRY(size);

  std::string contents = io::preamble_of(format);
  append_word(contents, static_cast<std::uint32_t>(*size));
  contents += record;
  contents.resize(*size);
  WARREN_TRY((*draft)->write(0, contents));
  WARREN_TRY((*draft)->sync());
  WARREN_TRY(files.rename(spare_path, path));
  WARREN_TRY(files.sync_folder(folder));

  // It takes the space that the old file has just given up. Without it the next call may wait.
  const auto spare = files.open(spare_path, io::FileMode::create);
  if (spare && !(*spare)->truncate(*size)) std::ignore = (*spare)->truncate(used_bytes);
  return {};
}

std::string next_record(std::uint64_t position, std::string_view payload) {
  WARREN_CHECK(payload.size() <= std::numeric_limits<std::uint32_t>::max());
  std::string record;
  append_word(record, static_cast<std::uint32_t>(payload.size()));
  append_word(record, checksum(payload));
  append_word(record, header_checksum(record, position));
  return record.append(payload);
}

Result<Records> parse_records(const FileFormat& format, std::string_view file,
                              std::string_view path) {
  WARREN_TRY(io::check_version(file, format.version, path));
  if (file.size() < file_header_bytes || !file.starts_with(io::preamble_of(format))) {
    return Error{fmt::format("{} is damaged, or is not one of Warren's files", path)};
  }
  if (const std::uint32_t size = word_at(file, io::preamble_bytes); size != file.size()) {
    return Error{fmt::format("{} is damaged: it has {} bytes, not {}", path, file.size(), size)};
  }
  Records records;
  std::size_t position = file_header_bytes;
  while (const auto payload = payload_at(file, position)) {
    if (payload->empty()) break;
    records.payloads.push_back(*payload);
    position += record_header_bytes + payload->size();
  }
  if (records.payloads.empty() || has_record_after(file, position)) {
    return Error{fmt::format("{} is damaged at byte {}", path, position)};
  }
  records.intact_bytes = position;
  return records;
}

}  // namespace warren::raft
