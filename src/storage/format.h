#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/disk.h"
#include "io/preamble.h"
#include "message/batch.h"

// What the store's files have in common. docs/storage-format.md describes them all.
namespace warren::storage {

inline constexpr std::uint32_t format_version = 1;

// Counts a shard's write-ahead records from 1, across boots.
using RecordNumber = std::uint64_t;
// Names one of a shard's message files.
using FileNumber = std::uint64_t;

// A preamble, the size and checksum of a body, and the body.
inline constexpr std::size_t envelope_bytes = io::preamble_bytes + 2 * io::word_bytes;
std::string enveloped(const io::FileFormat& format, std::string_view body);
// Empty unless `bytes` starts with an intact envelope of this format.
std::optional<std::string_view> body_in(const io::FileFormat& format, std::string_view bytes);

// All of a run but its packed messages, which are stored after the heads.
struct RunHead {
  MessageId first;
  std::uint32_t count = 0;
  std::uint64_t packed_bytes = 0;
  std::uint64_t body_bytes = 0;
  bool persistent = false;
  WallMillis expires_at = 0;

  static RunHead of(const Run& run);
  Run with(Bytes packed) const;
  // Takes the run's messages off the front of `packed`. Empty if they are not there, whole.
  std::optional<Run> take_run(Bytes& packed) const;
};

// Uninitialised, and fit for a direct file.
Bytes allocate_aligned(std::size_t size);
// From the start of a file, direct or not. Blocks that cannot be read come as zeros.
Result<Bytes> read_whole(io::File& file, std::uint64_t bytes_max = UINT64_MAX);
// Copies the run's bytes if they keep a much larger allocation alive.
void unpin(Run& run);

}  // namespace warren::storage
