#include "storage/format.h"

#include "base/checksum.h"
#include "io/trouble.h"
#include "message/well_formed.h"
#include "storage/sizes.h"

namespace warren::storage {

std::string enveloped(const io::FileFormat& format, std::string_view body) {
  WARREN_CHECK(body.size() <= UINT32_MAX);
  std::string bytes = io::preamble_of(format);
  io::append_word(bytes, static_cast<std::uint32_t>(body.size()));
  io::append_word(bytes, checksum(body));
  return bytes += body;
}

std::optional<std::string_view> body_in(const io::FileFormat& format, std::string_view bytes) {
  if (bytes.size() < envelope_bytes || !bytes.starts_with(format.magic) ||
      !bytes.starts_with(io::preamble_of(format))) {
    return std::nullopt;
  }
  const std::uint32_t size = io::word_at(bytes, io::preamble_bytes);
  const std::uint32_t expected = io::word_at(bytes, io::preamble_bytes + io::word_bytes);
  const std::string_view body = bytes.substr(envelope_bytes, size);
  return body.size() == size && checksum(body) == expected ? std::optional(body) : std::nullopt;
}

RunHead RunHead::of(const Run& run) {
  return {.first = run.first,
          .count = run.batch.count,
          .packed_bytes = run.batch.bytes.size(),
          .body_bytes = run.batch.body_bytes,
          .persistent = run.persistent,
          .expires_at = run.expires_at};
}

Run RunHead::with(Bytes packed) const {
  return {first, {std::move(packed), count, body_bytes}, persistent, expires_at};
}

std::optional<Run> RunHead::take_run(Bytes& packed) const {
  if (packed_bytes > packed.size()) return std::nullopt;
  Run run = with(packed.slice(0, packed_bytes));
  if (!is_well_formed(run.ids()) || !is_well_formed(run.batch)) return std::nullopt;
  packed.remove_prefix(packed_bytes);
  return run;
}

Bytes allocate_aligned(std::size_t size) {
  const Bytes room = Bytes::allocate(size + io::direct_alignment_bytes);
  const auto address = reinterpret_cast<std::uintptr_t>(room.data());
  return room.slice(-address % io::direct_alignment_bytes, size);
}

Result<Bytes> read_whole(io::File& file, std::uint64_t bytes_max) {
  const auto size = file.size();
  WARREN_TRY(size);
  Bytes bytes = allocate_aligned(aligned_up(std::min(*size, bytes_max)));
  const auto read = io::read_around_damage(file, 0, {bytes.writable(), bytes.size()});
  WARREN_TRY(read);
  return bytes.slice(0, std::min<std::uint64_t>(*read, *size));
}

void unpin(Run& run) {
  Bytes& bytes = run.batch.bytes;
  if (bytes.pinned_bytes() > 2 * bytes.size()) bytes = Bytes::copy_of(bytes.view());
}

}  // namespace warren::storage
