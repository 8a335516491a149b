#include "storage/format.h"

#include "base/checksum.h"
#include "io/disk.h"

namespace warren::storage {

Preamble Preamble::of(Magic magic, std::string_view covered, std::uint32_t version) {
  const std::uint32_t start =
      warren::checksum(bytes_of(version), warren::checksum(bytes_of(magic)));
  return {magic, version, warren::checksum(covered, start)};
}

bool Preamble::vouches_for(Magic expected, std::string_view covered) const {
  return magic == expected && *this == of(magic, covered, version);
}

RunHead RunHead::of(const Run& run) {
  return {.first = run.first,
          .count = run.batch.count,
          .packed_bytes = run.batch.bytes.size(),
          .body_bytes = run.batch.body_bytes,
          .persistent = run.persistent,
          .expires_at = run.expires_at};
}

std::optional<Run> RunHead::take_run(Bytes& packed) const {
  if (count == 0 || packed_bytes > packed.size()) return std::nullopt;
  Run run{first, {packed.slice(0, packed_bytes), count, body_bytes}, persistent, expires_at};
  packed.remove_prefix(packed_bytes);
  return run;
}

Bytes allocate_aligned(std::size_t size) {
  const Bytes room = Bytes::allocate(size + io::direct_alignment_bytes);
  const auto address = reinterpret_cast<std::uintptr_t>(room.data());
  return room.slice(-address % io::direct_alignment_bytes, size);
}

void unpin(Run& run) {
  Bytes& bytes = run.batch.bytes;
  if (bytes.pinned_bytes() > 2 * bytes.size()) bytes = Bytes::copy_of(bytes.view());
}

}  // namespace warren::storage
