#include "storage/checkpoint.h"

#include <fmt/core.h>

#include <cstring>

#include "base/codec.h"

namespace warren::storage {
namespace {

constexpr Preamble::Magic checkpoint_magic{'W', 'A', 'R', 'R', 'E', 'N', 'C', 'P'};

}  // namespace

Status write_checkpoint(io::FileSystem& files, const std::string& folder,
                        const Checkpoint& checkpoint) {
  const std::string body = encoded(checkpoint);
  const Preamble preamble = Preamble::of(checkpoint_magic, body);
  // Twice, because every message of the shard is found through it.
  std::string contents;
  contents.reserve(2 * (sizeof preamble + body.size()));
  contents.append(bytes_of(preamble)).append(body).append(bytes_of(preamble)).append(body);
  return io::replace_file(files, folder, checkpoint_file_name, contents);
}

Result<std::optional<Checkpoint>> read_checkpoint(io::FileSystem& files,
                                                  const std::string& folder) {
  const std::string path = folder + "/" + checkpoint_file_name;
  const auto contents = io::read_file(files, path);
  WARREN_TRY(contents);
  const std::size_t copy_bytes = contents->size() / 2;
  if (copy_bytes < sizeof(Preamble)) return std::nullopt;
  for (const std::size_t start : {std::size_t{0}, copy_bytes}) {
    const std::string_view copy = std::string_view(*contents).substr(start, copy_bytes);
    const std::string_view body = copy.substr(sizeof(Preamble));
    Preamble preamble;
    std::memcpy(&preamble, copy.data(), sizeof preamble);
    if (!preamble.vouches_for(checkpoint_magic, body)) continue;
    if (preamble.version > format_version) {
      return Error{fmt::format(
          "{} has storage format {}, but this Warren reads only up to {}: run a newer Warren", path,
          preamble.version, format_version)};
    }
    return decoded<Checkpoint>(body);
  }
  return std::nullopt;
}

}  // namespace warren::storage
