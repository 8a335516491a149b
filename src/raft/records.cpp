#include "raft/records.h"

#include <fmt/core.h>

#include <boost/endian/conversion.hpp>
#include <limits>
#include <optional>

#include "base/checksum.h"

namespace warren::raft {
namespace {

constexpr std::size_t word_bytes = 4;
// The payload's size, the payload's checksum, and a checksum of those two.
constexpr std::size_t record_header_bytes = 3 * word_bytes;

void append_word(std::string& out, std::uint32_t word) {
  boost::endian::native_to_little_inplace(word);
  out.append(reinterpret_cast<const char*>(&word), word_bytes);
}

std::uint32_t word_at(std::string_view bytes, std::size_t position) {
  return boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(&bytes[position]));
}

// Seeded with the record's position, so that a record is valid only where it was written.
std::uint32_t header_checksum(std::string_view header, std::uint64_t position) {
  return checksum(header.substr(0, 2 * word_bytes), static_cast<std::uint32_t>(position));
}

std::optional<std::string_view> payload_at(std::string_view file, std::size_t position) {
  const std::string_view record = file.substr(position);
  if (record.size() <= record_header_bytes) return std::nullopt;
  if (word_at(record, 2 * word_bytes) != header_checksum(record, position)) return std::nullopt;
  const std::uint32_t size = word_at(record, 0);
  const std::string_view payload = record.substr(record_header_bytes, size);
  if (payload.size() != size || checksum(payload) != word_at(record, word_bytes)) {
    return std::nullopt;
  }
  return payload;
}

bool has_record_after(std::string_view file, std::size_t position) {
  while (++position < file.size()) {
    if (payload_at(file, position)) return true;
  }
  return false;
}

}  // namespace

std::string first_record(const FileFormat& format, std::string_view payload) {
  std::string file(format.magic);
  append_word(file, format.version);
  return file + next_record(file.size(), payload);
}

std::string next_record(std::uint64_t file_bytes, std::string_view payload) {
  WARREN_CHECK(!payload.empty() && payload.size() <= std::numeric_limits<std::uint32_t>::max());
  std::string record;
  append_word(record, static_cast<std::uint32_t>(payload.size()));
  append_word(record, checksum(payload));
  append_word(record, header_checksum(record, file_bytes));
  return record.append(payload);
}

Result<Records> parse_records(const FileFormat& format, std::string_view file,
                              std::string_view path) {
  std::size_t position = format.magic.size() + word_bytes;
  if (file.size() < position || !file.starts_with(format.magic)) {
    return Error{fmt::format("{} is damaged, or is not one of Warren's files", path)};
  }
  if (const auto version = word_at(file, format.magic.size()); version != format.version) {
    return Error{fmt::format("{} has format version {}, and this Warren reads version {}", path,
                             version, format.version)};
  }
  Records records;
  while (const auto payload = payload_at(file, position)) {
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
