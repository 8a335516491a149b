#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "message/batch.h"

// What the store's files have in common. docs/storage-format.md describes them all.
namespace warren::storage {

inline constexpr std::uint32_t format_version = 1;

// Counts a shard's write-ahead records from 1, across boots.
using RecordNumber = std::uint64_t;
// Names one of a shard's message files.
using FileNumber = std::uint64_t;

// The first bytes of every file. This layout is the same in every version.
struct Preamble {
  using Magic = std::array<char, 8>;
  Magic magic{};
  std::uint32_t version = format_version;
  std::uint32_t checksum = 0;  // Of the magic, the version and what `of` was given.

  static Preamble of(Magic magic, std::string_view covered, std::uint32_t version = format_version);
  bool vouches_for(Magic expected, std::string_view covered) const;
  friend bool operator==(const Preamble&, const Preamble&) = default;
};
static_assert(sizeof(Preamble) == 16);

template <class Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// All of a run but its packed messages, which are stored after the heads.
struct RunHead {
  MessageId first;
  std::uint32_t count = 0;
  std::uint64_t packed_bytes = 0;
  std::uint64_t body_bytes = 0;
  bool persistent = false;
  WallMillis expires_at = 0;

  static RunHead of(const Run& run);
  // Takes the run's messages off the front of `packed`. Empty if there are too few bytes.
  std::optional<Run> take_run(Bytes& packed) const;
};

// Uninitialised, and fit for a direct file.
Bytes allocate_aligned(std::size_t size);
// Copies the run's bytes if they keep a much larger allocation alive.
void unpin(Run& run);

}  // namespace warren::storage
