#include "storage/frame.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/checksum.h"
#include "base/codec.h"
#include "storage/ranges.h"
#include "storage/sizes.h"

// A frame is a header, a table of its records and its runs' checksums, the runs, the table again,
// padding, and the header again. With the copies, damage in one place costs only the runs there.
namespace warren::storage {
namespace {

constexpr io::FileFormat frame_format{"WARRENWL", format_version};

struct FrameHeader {
  // Drawn at each boot and never shown, so that neither an old frame nor a client's message that is
  // shaped like a frame can pass for a new one.
  std::uint64_t salt = 0;
  std::uint64_t segment = 0;
  RecordNumber first_record = 0;
  std::uint64_t table_bytes = 0;
  std::uint64_t packed_bytes = 0;
  std::uint32_t record_count = 0;
  std::uint32_t table_checksum = 0;
};
static_assert(sizeof(FrameHeader) == 48);
constexpr std::size_t frame_header_bytes = envelope_bytes + sizeof(FrameHeader);

constexpr std::uint64_t unpadded_bytes(std::uint64_t table_bytes, std::uint64_t packed_bytes) {
  return 2 * (frame_header_bytes + table_bytes) + packed_bytes;
}

std::optional<FrameHeader> header_at(std::string_view file, std::uint64_t position) {
  if (position + frame_header_bytes > file.size()) return std::nullopt;
  const auto body = body_in(frame_format, file.substr(position, frame_header_bytes));
  if (!body || body->size() != sizeof(FrameHeader)) return std::nullopt;
  FrameHeader header;
  std::memcpy(&header, body->data(), sizeof header);
  // No frame is near this size, and sums of smaller ones cannot overflow.
  if ((header.table_bytes | header.packed_bytes) >> 48 != 0) return std::nullopt;
  return header;
}

// Shorter than `size` if `whole` ends first.
Bytes part_of(const Bytes& whole, std::uint64_t position, std::uint64_t size) {
  position = std::min<std::uint64_t>(position, whole.size());
  return whole.slice(position, std::min(size, whole.size() - position));
}

void read_records(const FrameHeader& header, std::string_view table, Bytes packed,
                  FoundFrame& frame) {
  std::vector<FoundRecord> records;
  Decoder decoder(table);
  while (decoder.ok() && records.size() < header.record_count) {
    decoder(records.emplace_back().record);
  }
  if (!decoder.ok()) return;
  std::string_view checksums = decoder.rest();
  bool is_whole = true;
  for (auto& [record, runs] : records) {
    if (!are_well_formed(record.ranges)) return;
    for (const RunHead& head : record.runs) {
      Run& run = runs.emplace_back(head.with(part_of(packed, 0, head.packed_bytes)));
      if (head.count == 0 || !head.persistent || !is_well_formed(run.ids()) ||
          checksums.size() < io::word_bytes)
        return;
      packed.remove_prefix(run.batch.bytes.size());
      if (checksum(run.batch.bytes.view()) != io::word_at(checksums, 0) ||
          !is_well_formed(run.batch)) {
        run.batch.bytes = {};
        is_whole = false;
      }
      checksums.remove_prefix(io::word_bytes);
    }
  }
  frame.records = std::move(records);
  frame.is_whole = is_whole;
}

FoundFrame read_frame(const FrameHeader& header, const Bytes& file, std::uint64_t position) {
  FoundFrame frame{header.first_record, header.first_record + header.record_count,
                   position + aligned_up(unpadded_bytes(header.table_bytes, header.packed_bytes))};
  const std::uint64_t packed_at = position + frame_header_bytes + header.table_bytes;
  for (const std::uint64_t at : {packed_at - header.table_bytes, packed_at + header.packed_bytes}) {
    const Bytes table = part_of(file, at, header.table_bytes);
    if (checksum(table.view()) != header.table_checksum) continue;
    read_records(header, table.view(), part_of(file, packed_at, header.packed_bytes), frame);
    break;
  }
  return frame;
}

}  // namespace

std::uint64_t Frame::bytes_on_disk() const {
  return aligned_up(unpadded_bytes(records.size() + packed.size() * io::word_bytes, packed_bytes));
}

void Frame::append(const Record& record, std::span<Bytes> runs) {
  Encoder encoder(records);
  encoder(record);
  ++record_count;
  for (Bytes& run : runs) {
    packed_bytes += run.size();
    packed.push_back(std::move(run));
  }
}

void Frame::append(Frame next) {
  if (empty()) first_record = next.first_record;
  WARREN_CHECK(next.first_record == end());
  record_count += next.record_count;
  records += next.records;
  std::move(next.packed.begin(), next.packed.end(), std::back_inserter(packed));
  packed_bytes += next.packed_bytes;
}

void Frame::drop_below(RecordNumber record) {
  Decoder decoder(records);
  auto kept = packed.begin();
  for (Record dropped; !empty() && first_record < record; ++first_record, --record_count) {
    decoder(dropped);
    for (const auto end = kept + std::ssize(dropped.runs); kept != end; ++kept) {
      packed_bytes -= kept->size();
    }
  }
  records.erase(0, records.size() - decoder.rest().size());
  packed.erase(packed.begin(), kept);
}

Status Frame::lay_out(std::uint64_t salt, std::uint64_t segment,
                      const std::function<Status(std::string_view)>& put) const {
  static constexpr std::array<char, io::direct_alignment_bytes> zeros{};
  std::string table = records;
  for (const Bytes& run : packed) io::append_word(table, checksum(run.view()));
  const FrameHeader fields{.salt = salt,
                           .segment = segment,
                           .first_record = first_record,
                           .table_bytes = table.size(),
                           .packed_bytes = packed_bytes,
                           .record_count = record_count,
                           .table_checksum = checksum(table)};
  const std::string header =
      enveloped(frame_format, {reinterpret_cast<const char*>(&fields), sizeof fields});
  WARREN_TRY(put(header));
  WARREN_TRY(put(table));
  for (const Bytes& run : packed) WARREN_TRY(put(run.view()));
  WARREN_TRY(put(table));
  WARREN_TRY(put({zeros.data(), bytes_on_disk() - unpadded_bytes(table.size(), packed_bytes)}));
  return put(header);
}

bool starts_with_other_segment(std::string_view file, std::uint64_t salt, std::uint64_t segment) {
  const auto header = header_at(file, 0);
  return header && (header->salt != salt || header->segment != segment);
}

void find_frames(const Bytes& file, std::uint64_t salt, std::uint64_t segment,
                 const std::function<void(FoundFrame)>& visit) {
  const auto own_header_at = [&](std::uint64_t position) {
    const auto header = header_at(file.view(), position);
    return header && header->salt == salt && header->segment == segment ? header : std::nullopt;
  };
  std::uint64_t found_end = 0;
  const auto found = [&](const FrameHeader& header, std::uint64_t position) {
    FoundFrame frame = read_frame(header, file, position);
    found_end = frame.end_position;
    visit(std::move(frame));
  };
  // A bad frame does not end the search: one that follows it shows that it was not a torn tail.
  for (std::uint64_t block = 0; block < file.size();) {
    const std::uint64_t block_end = block + io::direct_alignment_bytes;
    if (const auto first = own_header_at(block)) {
      found(*first, block);
    } else if (const auto last = own_header_at(block_end - frame_header_bytes)) {
      const std::uint64_t size = aligned_up(unpadded_bytes(last->table_bytes, last->packed_bytes));
      // Otherwise it is the end of a failed write, whose place other frames have taken.
      if (size <= block_end - found_end) found(*last, block_end - size);
    }
    block = std::max(block_end, found_end);
  }
}

}  // namespace warren::storage
