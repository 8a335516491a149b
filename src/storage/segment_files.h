#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "io/disk.h"
#include "storage/format.h"
#include "storage/sizes.h"

namespace warren::storage {

// Segment n of the write-ahead log is in file n % segment_file_count.
inline constexpr std::size_t segment_file_count = 4;
std::string segment_file_name(std::uint64_t segment);

// What one write and sync adds to the write-ahead log. It survives a crash whole or not at all.
struct Frame {
  RecordNumber first_record = 0;
  std::uint32_t record_count = 0;
  std::string records;
  std::vector<Bytes> packed;  // The messages of the records' runs.
  std::uint64_t packed_bytes = 0;

  std::uint64_t bytes() const { return records.size() + packed_bytes; }
  // With its header and the padding that keeps the next frame out of its disk blocks.
  std::uint64_t bytes_on_disk() const;
};

// Writes frames. Every call blocks, and only one thread at a time may make them.
class SegmentWriter {
 public:
  // Creates the files that are missing, durably.
  static Result<SegmentWriter> open(io::FileSystem& files, const std::string& folder,
                                    const Sizes& sizes);
  // Returns once the frame is synced.
  Status write(const Frame& frame, std::uint64_t salt, std::uint64_t segment,
               std::uint64_t position);

 private:
  struct SegmentFile {
    std::unique_ptr<io::File> file;
    std::uint64_t size = 0;
  };

  explicit SegmentWriter(const Sizes& sizes) : sizes_(sizes) {}
  Status put(SegmentFile& target, std::string_view bytes);
  Status flush(SegmentFile& target);

  Sizes sizes_;
  std::array<SegmentFile, segment_file_count> files_;
  Bytes buffer_;
  std::size_t buffered_bytes_ = 0;
  std::uint64_t buffer_position_ = 0;
};

struct FoundFrame {
  RecordNumber first_record = 0;
  std::uint32_t record_count = 0;
  bool intact = false;  // Otherwise only its header is.
  std::string_view records;
  Bytes packed;
};

// Visits, in order, the frames of one segment that were written with this salt.
Status read_segment(io::FileSystem& files, const std::string& folder, std::uint64_t salt,
                    std::uint64_t segment, const std::function<void(FoundFrame)>& visit);

}  // namespace warren::storage
