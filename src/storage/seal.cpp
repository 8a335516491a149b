#include "storage/seal.h"

#include "base/codec.h"
#include "io/trouble.h"

namespace warren::storage {
namespace {

constexpr io::FileFormat seal_format{"WARRENSL", format_version};
// A change of size could reach the disk apart from the bytes.
constexpr std::size_t seal_file_bytes = 64;

}  // namespace

Result<SealFile> SealFile::open(io::FileSystem& files, const std::string& folder) {
  auto file = files.open(folder + "/seal", io::FileMode::create);
  WARREN_TRY(file);
  SealFile opened;
  opened.file_ = std::move(*file);
  return opened;
}

Result<std::optional<Seal>> SealFile::read() {
  const auto contents = read_whole(*file_);
  WARREN_TRY(contents);
  const auto body = body_in(seal_format, contents->view());
  return body ? decoded<Seal>(*body) : std::nullopt;
}

Status SealFile::write(const Seal& seal) {
  std::string contents = enveloped(seal_format, encoded(seal));
  contents.resize(seal_file_bytes);
  Status written = file_->write(0, contents);
  // An older seal is still true.
  return written || io::is_shortage(written.error()) ? Status{} : written;
}

}  // namespace warren::storage
