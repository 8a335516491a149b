#include "storage/segment_files.h"

#include <algorithm>
#include <cstring>

#include "base/checksum.h"

namespace warren::storage {
namespace {

constexpr Preamble::Magic frame_magic{'W', 'A', 'R', 'R', 'E', 'N', 'W', 'L'};

struct FrameHeader {
  struct Fields {
    // Drawn at each boot and never shown, so that neither an old frame nor a client's message that
    // is shaped like a frame can pass for a new one.
    std::uint64_t salt = 0;
    std::uint64_t segment = 0;
    RecordNumber first_record = 0;
    std::uint64_t records_bytes = 0;
    std::uint64_t packed_bytes = 0;
    std::uint32_t record_count = 0;
    std::uint32_t payload_checksum = 0;
  };
  Preamble preamble;
  Fields fields;
};
static_assert(sizeof(FrameHeader) == 64);

FrameHeader header_of(const Frame& frame, std::uint64_t salt, std::uint64_t segment) {
  std::uint32_t sum = checksum(frame.records);
  for (const Bytes& part : frame.packed) sum = checksum(part.view(), sum);
  const FrameHeader::Fields fields{.salt = salt,
                                   .segment = segment,
                                   .first_record = frame.first_record,
                                   .records_bytes = frame.records.size(),
                                   .packed_bytes = frame.packed_bytes,
                                   .record_count = frame.record_count,
                                   .payload_checksum = sum};
  return {Preamble::of(frame_magic, bytes_of(fields)), fields};
}

std::optional<FrameHeader::Fields> header_in(std::string_view bytes) {
  FrameHeader header;
  if (bytes.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  if (!header.preamble.vouches_for(frame_magic, bytes_of(header.fields))) return std::nullopt;
  return header.fields;
}

FoundFrame frame_after(const FrameHeader::Fields& header, const Bytes& payload) {
  FoundFrame frame{.first_record = header.first_record, .record_count = header.record_count};
  const std::uint64_t size = header.records_bytes + header.packed_bytes;
  frame.intact =
      size <= payload.size() && checksum(payload.view().substr(0, size)) == header.payload_checksum;
  if (frame.intact) {
    frame.records = payload.view().substr(0, header.records_bytes);
    frame.packed = payload.slice(header.records_bytes, header.packed_bytes);
  }
  return frame;
}

Result<Bytes> read_start(io::File& file, std::uint64_t size) {
  Bytes bytes = allocate_aligned(aligned_up(size));
  const auto read = file.read(0, {bytes.writable(), bytes.size()});
  WARREN_TRY(read);
  return bytes.slice(0, *read);
}

}  // namespace

std::string segment_file_name(std::uint64_t segment) {
  return "wal-" + std::to_string(segment % segment_file_count);
}

std::uint64_t Frame::bytes_on_disk() const {
  return aligned_up(sizeof(FrameHeader) + bytes());
}

Result<SegmentWriter> SegmentWriter::open(io::FileSystem& files, const std::string& folder,
                                          const Sizes& sizes) {
  SegmentWriter writer(sizes);
  for (std::size_t index = 0; index < segment_file_count; ++index) {
    auto file = files.open(folder + "/" + segment_file_name(index), io::FileMode::direct);
    WARREN_TRY(file);
    const auto size = (*file)->size();
    WARREN_TRY(size);
    writer.files_[index] = {std::move(*file), *size};
  }
  WARREN_TRY(files.sync_folder(folder));
  return writer;
}

Status SegmentWriter::write(const Frame& frame, std::uint64_t salt, std::uint64_t segment,
                            std::uint64_t position) {
  SegmentFile& target = files_[segment % segment_file_count];
  if (position == 0 && target.size > 2 * sizes_.segment_bytes) {
    WARREN_TRY(target.file->truncate(sizes_.segment_bytes));
    target.size = sizes_.segment_bytes;
  }
  if (buffer_.empty()) buffer_ = allocate_aligned(4 * sizes_.growth_bytes);
  buffer_position_ = position;

  WARREN_TRY(put(target, bytes_of(header_of(frame, salt, segment))));
  WARREN_TRY(put(target, frame.records));
  for (const Bytes& part : frame.packed) WARREN_TRY(put(target, part.view()));

  // Growing a file makes its sync write metadata too, so a small frame grows it for many to come.
  std::uint64_t end = position + frame.bytes_on_disk();
  if (end > target.size && frame.bytes_on_disk() <= sizes_.growth_bytes) {
    end = std::max(end, std::min(end + sizes_.growth_bytes, sizes_.segment_bytes));
  }
  const std::size_t zero_bytes = end - buffer_position_ - buffered_bytes_;
  std::memset(buffer_.writable() + buffered_bytes_, 0, zero_bytes);
  buffered_bytes_ += zero_bytes;
  WARREN_TRY(flush(target));
  return target.file->sync();
}

Status SegmentWriter::put(SegmentFile& target, std::string_view bytes) {
  while (!bytes.empty()) {
    if (buffered_bytes_ == buffer_.size()) WARREN_TRY(flush(target));
    const std::size_t copied =
        bytes.copy(buffer_.writable() + buffered_bytes_, buffer_.size() - buffered_bytes_);
    buffered_bytes_ += copied;
    bytes.remove_prefix(copied);
  }
  return {};
}

Status SegmentWriter::flush(SegmentFile& target) {
  WARREN_TRY(target.file->write(buffer_position_, buffer_.view().substr(0, buffered_bytes_)));
  buffer_position_ += std::exchange(buffered_bytes_, 0);
  target.size = std::max(target.size, buffer_position_);
  return {};
}

Status read_segment(io::FileSystem& files, const std::string& folder, std::uint64_t salt,
                    std::uint64_t segment, const std::function<void(FoundFrame)>& visit) {
  const auto belongs = [&](const FrameHeader::Fields& header) {
    return header.salt == salt && header.segment == segment;
  };
  auto file = files.open(folder + "/" + segment_file_name(segment), io::FileMode::direct);
  WARREN_TRY(file);
  const auto start = read_start(**file, sizeof(FrameHeader));
  WARREN_TRY(start);
  if (const auto first = header_in(start->view()); first && !belongs(*first)) return {};

  const auto size = (*file)->size();
  WARREN_TRY(size);
  auto rest = read_start(**file, *size);
  WARREN_TRY(rest);
  // A bad frame does not end the search: one that follows it shows that it was not a torn tail.
  while (!rest->empty()) {
    std::uint64_t step = io::direct_alignment_bytes;
    if (const auto header = header_in(rest->view()); header && belongs(*header)) {
      visit(frame_after(*header,
                        rest->slice(sizeof(FrameHeader), rest->size() - sizeof(FrameHeader))));
      step = aligned_up(sizeof(FrameHeader) + header->records_bytes + header->packed_bytes);
    }
    rest->remove_prefix(std::min(step, rest->size()));
  }
  return {};
}

}  // namespace warren::storage
